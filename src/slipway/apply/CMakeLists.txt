slipway_layer(apply USES base document net components kube
  HEADERS apply.hpp options.hpp report.hpp source.hpp)
