slipway_layer(kube USES base document net
  HEADERS api_error.hpp client.hpp connection.hpp kubeconfig.hpp object.hpp object_ref.hpp pod.hpp resource.hpp)
