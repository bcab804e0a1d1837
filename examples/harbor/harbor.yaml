# In the worst order on purpose: the Boat needs both its definition and its namespace, which come after it.
apiVersion: example.slipway.dev/v1
kind: Boat
metadata:
  name: petrel
  namespace: harbor
spec:
  lengthMeters: 9.5
  berth: A1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: boats.example.slipway.dev
spec:
  group: example.slipway.dev
  scope: Namespaced
  names:
    kind: Boat
    plural: boats
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Length, type: number, jsonPath: .spec.lengthMeters}
        - {name: Berth, type: string, jsonPath: .spec.berth}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [lengthMeters]
              properties:
                lengthMeters: {type: number, minimum: 1}
                berth: {type: string}
---
apiVersion: v1
kind: Namespace
metadata:
  name: harbor
