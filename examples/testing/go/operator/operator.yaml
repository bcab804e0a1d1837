apiVersion: v1
kind: ServiceAccount
metadata:
  name: operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: harbor-operator
rules:
  - {apiGroups: [example.slipway.dev], resources: [boats], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch]}
  - {apiGroups: [""], resources: [services], verbs: [create, patch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: harbor-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: harbor-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
spec:
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
    spec:
      serviceAccountName: operator
      nodeSelector: {role: office}
      containers:
        - {name: operator, image: "harbor-operator:dev"}
