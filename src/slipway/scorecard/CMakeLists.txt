slipway_layer(scorecard USES base document net archive oci kube)
