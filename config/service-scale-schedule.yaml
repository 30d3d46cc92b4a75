# 5 warm pods in office hours, and at most 2 on weekend nights.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
  annotations:
    serving.knative.dev/service-scale-schedule: "Mon-Fri 08:00-18:00 Europe/Berlin min=5; Sat,Sun 22:00-06:00 UTC max=2"
spec:
  template:
    spec:
      containers:
        - image: example.com/shop
