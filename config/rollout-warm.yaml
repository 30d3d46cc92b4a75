# A new revision gets the pods for the present load before it gets the traffic.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/rollout: warm
    spec:
      containers:
        - image: example.com/shop
