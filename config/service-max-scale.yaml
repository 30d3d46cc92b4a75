# At most 6 pods for all revisions together, say to protect a database.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
  annotations:
    serving.knative.dev/service-max-scale: "6"
spec:
  template:
    spec:
      containers:
        - image: example.com/shop
