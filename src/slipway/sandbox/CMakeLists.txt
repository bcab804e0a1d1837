slipway_layer(sandbox USES base document net
  EXPORTS cgroup/delegation.hpp cgroup/systemd.hpp doctor/doctor.hpp id_map.hpp init/init.hpp interfaces.hpp
          namespaces.hpp sandbox.hpp)
