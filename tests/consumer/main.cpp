#include <iostream>

#include "slipway/apply/apply.hpp"
#include "slipway/cluster/control_plane.hpp"

int main() {
  const slipway::cluster::ControlPlane cluster{{.controllers = slipway::cluster::Controllers::none}};
  const auto* yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
  std::cout << slipway::apply::apply_yaml(cluster, yaml).summary() << "\n";
}
