# The rights that kpad uses. The end-to-end tests run under this account, and fail on any refusal.
# The dry run keeps the two reader roles and drops the two writer roles.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kpad
  namespace: knative-serving
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kpad-reader
rules:
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [metrics]
    verbs: [list, watch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [serverlessservices]
    verbs: [list, watch]
  - apiGroups: [serving.knative.dev]
    resources: [revisions, routes, services]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # For revisions that list cpu or memory among their signals.
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kpad-writer
rules:
  - apiGroups: [apps]
    resources: [deployments/scale]
    verbs: [patch]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [metrics]
    verbs: [create, patch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [serverlessservices]
    verbs: [create, patch]
  # Some clusters ask this of whoever creates an object with blockOwnerDeletion.
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers/finalizers]
    verbs: [update]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers/status, metrics/status]
    verbs: [patch]
  # The ActivationHealthy and ScalePinned conditions.
  - apiGroups: [serving.knative.dev]
    resources: [revisions/status, services/status]
    verbs: [patch]
  # Deletion costs. With enable-pod-deletion-cost: "false", this rule can go.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kpad-reader
  namespace: knative-serving
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kpad-writer
  namespace: knative-serving
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch]
  # A Service for each bucket leads other replicas to its holder.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, create]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, create, patch, delete] # A slice of the other IP family cannot be edited.
  # Knative before 1.22 leaves Endpoints for those Services, which must follow the holder too.
  - apiGroups: [""]
    resources: [endpoints]
    verbs: [get, patch]
  # OpenShift asks this of whoever writes a pod's address into either.
  - apiGroups: ["", discovery.k8s.io]
    resources: [endpoints/restricted, endpointslices/restricted]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kpad-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kpad-reader}
subjects:
  - {kind: ServiceAccount, name: kpad, namespace: knative-serving}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kpad-writer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kpad-writer}
subjects:
  - {kind: ServiceAccount, name: kpad, namespace: knative-serving}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kpad-reader
  namespace: knative-serving
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kpad-reader}
subjects:
  - {kind: ServiceAccount, name: kpad, namespace: knative-serving}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kpad-writer
  namespace: knative-serving
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kpad-writer}
subjects:
  - {kind: ServiceAccount, name: kpad, namespace: knative-serving}
