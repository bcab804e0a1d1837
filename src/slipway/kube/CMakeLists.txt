slipway_layer(kube USES base document net
  EXPORTS config/current_context.hpp config/kubeconfig_edits.hpp config/own_cluster.hpp conflict.hpp discovery.hpp events.hpp host_port.hpp local_registry.hpp
          pod/trouble.hpp selector.hpp syntax.hpp watch.hpp)
