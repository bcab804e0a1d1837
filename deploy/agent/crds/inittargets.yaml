apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inittargets.initialization.kcp.io
spec:
  group: initialization.kcp.io
  scope: Cluster
  names: {kind: InitTarget, listKind: InitTargetList, plural: inittargets, singular: inittarget}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Type, type: string, jsonPath: .spec.workspaceTypeRef.name}
        - {name: Type path, type: string, jsonPath: .spec.workspaceTypeRef.path}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Says which templates fill new workspaces of a type, or namespaces that ask for it by name.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [sources]
              properties:
                workspaceTypeRef:
                  description: The WorkspaceType. A target for namespaces needs none.
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    path:
                      description: Its workspace, as a path or a cluster's name. Empty means this target's own.
                      type: string
                namespaces:
                  description: >-
                    The namespaces that may choose this target, by name; * stands for any text. If the field is left
                    out every namespace may, and if the list is empty none may. It does not limit workspaces.
                  type: array
                  items: {type: string, pattern: '^[a-z0-9*-]+$'}
                sources:
                  description: They are created in this order.
                  type: array
                  items:
                    type: object
                    properties:
                      template:
                        description: An InitTemplate beside this target.
                        type: object
                        required: [name]
                        properties:
                          name: {type: string}
