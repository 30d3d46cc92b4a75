apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: autoscaler
  namespace: knative-serving
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: autoscaler
