apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: moorings.example.slipway.dev
spec:
  group: example.slipway.dev
  scope: Namespaced
  names: {kind: Mooring, plural: moorings}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [nights]
              properties:
                nights: {type: integer, minimum: 1}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
