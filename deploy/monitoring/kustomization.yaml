# For the Prometheus Operator, and for the sidecar that loads dashboards into Grafana. See docs/monitoring.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: knative-serving
resources:
  - service-monitor.yaml
  - prometheus-rule.yaml
configMapGenerator:
  - name: kpad-dashboard
    files: [kpad.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
