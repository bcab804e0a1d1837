slipway_layer(cluster USES base document net components oci kube controller sandbox
  HEADERS control_plane.hpp named_cluster.hpp options.hpp restarts.hpp snapshot.hpp)
