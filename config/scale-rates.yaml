# At each decision, at most three times the ready pods, and at least four fifths of them.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/max-scale-up-rate: "3"
        autoscaling.knative.dev/max-scale-down-rate: "1.25"
    spec:
      containers:
        - image: example.com/shop
