apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: knative-serving
spec:
  template:
    spec:
      serviceAccountName: kpad
      containers:
        - name: autoscaler
          image: kpad
