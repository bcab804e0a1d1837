#pragma once

#include "slipway/kube/client.hpp"
#include "slipway/net/http/server.hpp"

namespace slipway::cluster {

constexpr auto metrics_group = "metrics.k8s.io";
constexpr auto metrics_version = "v1beta1";

/// Answers a request to the resource metrics API, which `kubectl top` and HorizontalPodAutoscalers read. It
/// keeps nothing: each answer is made of what the kubelets' /stats/summary say then. The API server has
/// authorized the request.
net::Response answer_metrics_request(kube::Client& cluster, const net::IncomingRequest& request,
                                     const Deadline& deadline);

}  // namespace slipway::cluster
