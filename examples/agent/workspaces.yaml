apiVersion: tenancy.kcp.io/v1alpha1
kind: WorkspaceType
metadata:
  name: tenant
spec:
  initializer: true
---
apiVersion: initialization.kcp.io/v1alpha1
kind: InitTemplate
metadata:
  name: welcome
spec:
  template: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: welcome
      namespace: harbor
    data:
      cluster: {{ .ClusterName | quote }}
      tenant: {{ .ClusterPath | splitList ":" | last | quote }}
    ---
    apiVersion: v1
    kind: Namespace
    metadata:
      name: harbor
---
apiVersion: initialization.kcp.io/v1alpha1
kind: InitTarget
metadata:
  name: tenant
spec:
  workspaceTypeRef: {name: tenant, path: ""}
  sources:
    - template: {name: welcome}
