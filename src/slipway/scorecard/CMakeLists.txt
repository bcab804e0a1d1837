slipway_layer(scorecard USES base document net archive oci kube
  EXPORTS runners/helper_image.hpp)
