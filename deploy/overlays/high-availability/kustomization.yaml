# deploy/ with two replicas, of which a node drain takes one at a time. It too replaces your settings on the Deployment.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - disruption-budget.yaml
replicas:
  - {name: autoscaler, count: 2}
