# Run the pods with which 99% of requests wait at most a second for one.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/wait-goal: "99% within 1s"
    spec:
      containerConcurrency: 4
      containers:
        - image: example.com/shop
