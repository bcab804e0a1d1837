slipway_layer(kube USES base document net)
