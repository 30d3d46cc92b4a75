# Takes over the `autoscaler` Deployment of a Knative Serving install. Name your image in base/kustomization.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
