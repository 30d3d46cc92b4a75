# Scrapes each pod behind Knative's Service `autoscaler`, whichever autoscaler it runs.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: kpad
spec:
  selector:
    matchLabels:
      app: autoscaler
  endpoints:
    - port: http-metrics
      interval: 30s
