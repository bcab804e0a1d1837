slipway_layer(apply USES base document net components kube)
