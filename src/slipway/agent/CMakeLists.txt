slipway_layer(agent USES base document net gotemplate kube controller apply)
