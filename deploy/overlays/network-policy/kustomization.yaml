# Closes the report port to all but Knative's own pods. Apply this as well as the swap.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - network-policy.yaml
