apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - autoscaler.yaml
images:
  - name: kpad
    newName: kpad # Your registry's name for the image, with its tag or digest.
