# To apply to each kcp workspace that holds a WorkspaceType that a target names.
resources: [rbac.yaml]
