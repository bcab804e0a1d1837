apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: beacons.coast.slipway.dev
spec:
  group: coast.slipway.dev
  names: {kind: Beacon, plural: beacons}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                colour: {type: string}
                period: {type: integer}
            status:
              type: object
              properties:
                lit: {type: boolean}
