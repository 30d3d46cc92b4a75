# The name, the selector and the ports are those of Knative's Deployment, whose Service stays in place.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: autoscaler
  namespace: knative-serving
  labels:
    app.kubernetes.io/component: autoscaler
    app.kubernetes.io/name: knative-serving
spec:
  replicas: 1
  selector:
    matchLabels:
      app: autoscaler
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0 # Activators turn unready without an autoscaler to report to.
  template:
    metadata:
      labels:
        app: autoscaler
        app.kubernetes.io/component: autoscaler
        app.kubernetes.io/name: knative-serving
    spec:
      serviceAccountName: kpad
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app: autoscaler
      containers:
        - name: autoscaler
          image: kpad
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: websocket, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            # Knative's own limits, so that going back needs only its image and its account.
            limits: {cpu: "1", memory: 1000Mi}
          # The first lists of a large cluster, or an API server that is away, can outlast the liveness probe.
          startupProbe:
            httpGet: {port: 8080}
            periodSeconds: 1
            failureThreshold: 600
          readinessProbe:
            httpGet: {port: 8080}
          livenessProbe:
            httpGet: {port: 8080}
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
