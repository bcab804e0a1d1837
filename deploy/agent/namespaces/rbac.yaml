apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-agent
rules:
  - apiGroups: [initialization.kcp.io]
    resources: [inittargets, inittemplates]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # What templates may create. Whoever can write an InitTemplate has these rights, so add only what yours need.
  - apiGroups: ["", networking.k8s.io]
    resources: [configmaps, limitranges, resourcequotas, serviceaccounts, networkpolicies]
    verbs: [create, get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slipway-agent}
subjects: [{kind: ServiceAccount, name: slipway-agent, namespace: slipway-agent}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: election
  namespace: slipway-agent
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: election
  namespace: slipway-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: election}
subjects: [{kind: ServiceAccount, name: slipway-agent, namespace: slipway-agent}]
