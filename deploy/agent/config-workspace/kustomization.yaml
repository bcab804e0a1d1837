# To apply to the kcp workspace that holds the targets and templates.
resources: [../crds, rbac.yaml]
