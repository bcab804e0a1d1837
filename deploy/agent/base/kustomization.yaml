# What ../workspaces and ../namespaces share. Use one of those.
namespace: slipway-agent
resources: [deployment.yaml]
