#pragma once

#include "slipway/kube/resource.hpp"

// What the deployers use beyond `kube::builtin`.
namespace slipway::function::resources {

inline const kube::Resource knative_services{"serving.knative.dev", "v1", "Service", "services", true};
inline const kube::Resource revisions{"serving.knative.dev", "v1", "Revision", "revisions", true};
inline const kube::Resource routes{"serving.knative.dev", "v1", "Route", "routes", true};
/// What a Route tells Knative's gateway.
inline const kube::Resource knative_ingresses{"networking.internal.knative.dev", "v1alpha1", "Ingress",
                                              "ingresses", true};
inline const kube::Resource brokers{"eventing.knative.dev", "v1", "Broker", "brokers", true};
inline const kube::Resource triggers{"eventing.knative.dev", "v1", "Trigger", "triggers", true};
inline const kube::Resource http_scaled_objects{"http.keda.sh", "v1alpha1", "HTTPScaledObject",
                                                "httpscaledobjects", true};
inline const kube::Resource ingresses{"networking.k8s.io", "v1", "Ingress", "ingresses", true};
inline const kube::Resource gateways{"gateway.networking.k8s.io", "v1", "Gateway", "gateways", true};
inline const kube::Resource http_routes{"gateway.networking.k8s.io", "v1", "HTTPRoute", "httproutes", true};
inline const kube::Resource endpoints{"", "v1", "Endpoints", "endpoints", true};

}  // namespace slipway::function::resources
