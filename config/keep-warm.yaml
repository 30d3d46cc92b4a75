# Keep the last pod for a day after the last request.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/keep-warm: "24h"
    spec:
      containers:
        - image: example.com/shop
