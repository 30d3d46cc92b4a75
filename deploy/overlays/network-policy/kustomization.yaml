# Closes the report port to all but Knative's own pods. Apply this as well as deploy/ or the high-availability overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - network-policy.yaml
