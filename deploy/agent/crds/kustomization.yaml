# The same two kinds as init-agent's. Only workspaceTypeRef differs: a target for namespaces may leave it out.
resources: [inittargets.yaml, inittemplates.yaml]
