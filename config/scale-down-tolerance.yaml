# Remove a pod only when the others would stay 10% under their target.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/scale-down-tolerance: "10%"
    spec:
      containers:
        - image: example.com/shop
