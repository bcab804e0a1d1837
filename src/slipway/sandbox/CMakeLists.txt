slipway_layer(sandbox USES base document net
  EXPORTS doctor/doctor.hpp id_map.hpp init/init.hpp namespaces.hpp sandbox.hpp)
