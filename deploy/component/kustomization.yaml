# Lay this over your own Knative Serving manifests, and name kpad's image there, under `images`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - account
patches:
  # Without a `target`, the build fails if your manifests lack this Deployment.
  - path: autoscaler.yaml
