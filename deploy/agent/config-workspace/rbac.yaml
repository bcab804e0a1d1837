apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-agent-configuration
rules:
  - nonResourceURLs: [/]
    verbs: [access]
  - apiGroups: [initialization.kcp.io]
    resources: [inittargets, inittemplates]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-agent-configuration
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slipway-agent-configuration}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: slipway-agent}]
