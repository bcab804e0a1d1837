slipway_layer(components USES base document net archive)
