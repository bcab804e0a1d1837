slipway_layer(agent USES base document net gotemplate kube controller apply
  EXPORTS agent.hpp origin/namespaces.hpp origin/workspaces.hpp preview.hpp status.hpp)
