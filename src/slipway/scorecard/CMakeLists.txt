slipway_layer(scorecard USES base document net archive oci kube
  HEADERS bundle.hpp configuration.hpp result.hpp runners.hpp scorecard.hpp)
