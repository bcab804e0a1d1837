slipway_layer(controller USES base document kube
  HEADERS controller.hpp)
