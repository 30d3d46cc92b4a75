# Two GPUs roll a Service of two pods: an old pod leaves before a new one starts.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: model
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/min-scale: "2"
        autoscaling.knative.dev/rollout-max-surge: "0"
        autoscaling.knative.dev/rollout-max-unavailable: "1"
    spec:
      containers:
        - image: example.com/model
          resources:
            limits:
              nvidia.com/gpu: 1
