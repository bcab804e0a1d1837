slipway_layer(cluster USES base document net components kube)
