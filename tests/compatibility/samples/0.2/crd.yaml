apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: buoys.test.slipway.dev}
spec:
  group: test.slipway.dev
  scope: Namespaced
  names: {kind: Buoy, plural: buoys}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
