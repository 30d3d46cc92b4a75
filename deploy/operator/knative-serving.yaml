# The Knative Operator reverts edits to its Deployments, so merge these fields into your KnativeServing instead.
# kpad then runs under Knative's `controller` account.
apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata:
  name: knative-serving
  namespace: knative-serving
spec:
  registry:
    override:
      autoscaler/autoscaler: kpad # Your registry's name for the image, with its tag or digest.
  workloads:
    - name: autoscaler
      resources:
        - container: autoscaler
          requests: {cpu: 100m, memory: 64Mi}
