# The agent for the namespaces of the cluster that this is applied to.
resources: [../crds, ../base, rbac.yaml]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --namespaces}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-election-namespace=slipway-agent}
