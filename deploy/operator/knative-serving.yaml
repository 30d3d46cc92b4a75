# Add this override to your own KnativeServing. Do not apply this file over it, which would remove your settings.
# kpad then runs under Knative's `controller` account.
apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata:
  name: knative-serving
  namespace: knative-serving
spec:
  registry:
    override:
      # Deployment/container. The value is your registry's name for the image, with its tag or digest.
      autoscaler/autoscaler: kpad
