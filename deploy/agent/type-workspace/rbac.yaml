apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-agent-types
rules:
  - nonResourceURLs: [/]
    verbs: [access]
  # resourceNames may narrow this.
  - apiGroups: [tenancy.kcp.io]
    resources: [workspacetypes]
    verbs: [get, list, watch, initialize]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-agent-types
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slipway-agent-types}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: slipway-agent}]
