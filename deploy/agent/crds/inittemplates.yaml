apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inittemplates.initialization.kcp.io
spec:
  group: initialization.kcp.io
  scope: Cluster
  names: {kind: InitTemplate, listKind: InitTemplateList, plural: inittemplates, singular: inittemplate}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Objects for a new workspace or namespace.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [template]
              properties:
                template:
                  description: A Go template, with sprig's functions, that gives YAML documents or JSON objects.
                  type: string
