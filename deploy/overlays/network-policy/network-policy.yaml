apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: autoscaler
  namespace: knative-serving
spec:
  podSelector:
    matchLabels:
      app: autoscaler
  policyTypes: [Ingress]
  ingress:
    # Reports come from activators, and from replicas that forward them. No policy applies to the kubelet's probes.
    - ports: [{port: 8080}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [activator, autoscaler]}
    # Replicas ask each other for `kpad explain`.
    - ports: [{port: 8443}]
      from:
        - podSelector:
            matchLabels:
              app: autoscaler
    # Metrics name every revision. Add a `from` to keep them to your Prometheus.
    - ports: [{port: 9090}]
