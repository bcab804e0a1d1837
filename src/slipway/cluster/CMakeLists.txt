slipway_layer(cluster USES base document net components oci kube controller sandbox)
