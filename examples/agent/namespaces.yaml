apiVersion: initialization.kcp.io/v1alpha1
kind: InitTemplate
metadata:
  name: berth
spec:
  template: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: welcome
    data:
      greeting: Welcome to {{ .Namespace | title }}
    ---
    apiVersion: v1
    kind: ResourceQuota
    metadata:
      name: berth
    spec:
      hard: {pods: 10}
---
apiVersion: initialization.kcp.io/v1alpha1
kind: InitTarget
metadata:
  name: berth
spec:
  sources:
    - template: {name: berth}
