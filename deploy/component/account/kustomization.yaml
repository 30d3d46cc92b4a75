# Only base/rbac.yaml. Kustomize reads a folder from outside its own, but not a single file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - target: {kind: Deployment}
    patch: |
      $patch: delete
      kind: any
      metadata: {name: any}
