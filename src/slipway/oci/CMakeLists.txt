slipway_layer(oci USES base document net archive)
