# Remove at most 2 pods a minute. "10%/30s" works too.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/scale-down-step: "2/1m"
    spec:
      containers:
        - image: example.com/shop
