slipway_layer(sandbox USES base document net)
