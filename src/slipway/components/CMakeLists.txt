slipway_layer(components USES base document net archive
  EXPORTS catalog.hpp store.hpp toolbox.hpp version.hpp)
