#pragma once

#include "slipway/controller/controller.hpp"

/// Keeps a bill, as a ConfigMap, for each Mooring of a namespace, for as long as it lives.
class Billing {
 public:
  Billing(slipway::kube::Client& client, const std::string& namespace_name);

 private:
  slipway::controller::Controller controller_;
};
