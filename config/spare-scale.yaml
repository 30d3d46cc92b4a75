# Pods take one request each and start slowly, so keep 2 free while there is load.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/spare-scale: "2"
    spec:
      containerConcurrency: 1
      containers:
        - image: example.com/shop
