# The keys that only kpad reads. Merge those that you want into your own ConfigMap:
#   kubectl -n knative-serving patch configmap config-autoscaler --patch-file config/config-autoscaler.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-autoscaler
  namespace: knative-serving
data:
  scale-down-tolerance: "5%"
  scale-down-step: "25%/30s"
  activation-timeout-buffer: "30s"
  pending-min-scale-period: "1h"
