# At least 4 pods for the Service, shared among its revisions by their traffic.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
  annotations:
    serving.knative.dev/service-min-scale: "4"
spec:
  template:
    spec:
      containers:
        - image: example.com/shop
