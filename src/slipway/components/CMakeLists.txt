slipway_layer(components USES base document net archive
  EXPORTS catalog.hpp probing.hpp stand_ins.hpp store.hpp toolbox.hpp version.hpp)
