# A second Deployment beside the autoscaler that is running. It shares no object with deploy/, and can write nothing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
nameSuffix: -dry-run
labels:
  # Under `app: autoscaler` it would join that Service, and take the activators' reports from the real autoscaler.
  - pairs:
      app: autoscaler-dry-run
      app.kubernetes.io/component: autoscaler-dry-run
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args, value: [--dry-run]}
  - target: {name: kpad-writer}
    patch: |
      $patch: delete
      kind: any
      metadata: {name: any}
