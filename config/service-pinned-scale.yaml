# Exactly 8 pods, whatever the load, until that time. "8" alone lasts until it is removed; "0" stops the Service.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
  annotations:
    serving.knative.dev/service-pinned-scale: "8 until 2030-01-31T18:00:00Z"
spec:
  template:
    spec:
      containers:
        - image: example.com/shop
