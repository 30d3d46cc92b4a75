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
    # Reports come from activators, and from replicas that forward them. In Istio's ambient mode they arrive on port
    # 15008, which leads to every other port, so it is no more open than 8080.
    - ports: [{port: 8080}, {port: 15008}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [activator, autoscaler]}
    # No policy applies to the kubelet's probes, except in ambient mode, which gives them these addresses.
    - ports: [{port: 8080}]
      from:
        - ipBlock: {cidr: 169.254.7.127/32}
        - ipBlock: {cidr: "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"}
    # Replicas ask each other for `kpad explain`.
    - ports: [{port: 8443}]
      from:
        - podSelector:
            matchLabels:
              app: autoscaler
    # Metrics name every revision. Add a `from` to keep them to your Prometheus.
    - ports: [{port: 9090}]
