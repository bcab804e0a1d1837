slipway_layer(document USES base PUBLIC Boost::json PRIVATE PkgConfig::yaml
  HEADERS json.hpp)
