# A whole `autoscaler` Deployment. Applying it replaces your settings on that Deployment, such as replicas and
# tolerations; swap.sh and component/ keep them. Name your image in base/kustomization.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
