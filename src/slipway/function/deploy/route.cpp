#include "slipway/function/deploy/route.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::function {
namespace {

constexpr int most_aliases = 4;

std::optional<FunctionRef> service_named_by(std::string_view host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  const auto labels = split(host, '.');
  const bool fits =
      labels.size() >= 3 && labels[2] == "svc" && (labels.size() == 3 || labels.back() == "local");
  return fits ? std::optional{FunctionRef{std::string{labels[0]}, std::string{labels[1]}}} : std::nullopt;
}

/// Knative's Services are other names for its gateway's.
Json find_service(kube::Client& client, std::string host, const Deadline& deadline) {
  for (int aliases = 0; aliases < most_aliases; ++aliases) {
    const auto ref = service_named_by(host);
    if (!ref) break;
    const auto service = client.get(kube::builtin::services(), ref->namespace_name, ref->name, deadline);
    if (!service) throw Error{fmt::format("there is no Service {} in {}", ref->name, ref->namespace_name)};
    if (text_at(*service, {"spec", "type"}) != "ExternalName") return *service;
    host = text_at(*service, {"spec", "externalName"});
  }
  throw Error{host + " is no Service of the cluster"};
}

Json newest_ready_pod(kube::Client& client, const Json& service, const Deadline& deadline) {
  const auto selector = kube::format_selector(string_map_at(service, {"spec", "selector"}));
  const auto is_ready = [](const Json& pod) {
    return kube::condition_of(pod, "Ready").is_true() && !kube::is_terminating(pod);
  };
  const auto pods = selector.empty()
                        ? std::vector<Json>{}
                        : client
                              .list({kube::builtin::pods(), kube::namespace_of(service), selector}, deadline,
                                    {.keep = is_ready})
                              .items;
  if (pods.empty()) {
    throw Error{fmt::format("the Service {} in {} has no ready pod", kube::name_of(service),
                            kube::namespace_of(service)),
                "see: slipway func logs"};
  }
  return std::ranges::max(pods, {},
                          [](const Json& pod) { return text_at(pod, {"metadata", "creationTimestamp"}); });
}

int pod_port(const Json& service, const Json& pod, std::int64_t service_port) {
  for (const auto& port : items_at(service, {"spec", "ports"})) {
    if (integer_at(port, {"port"}) != service_port) continue;
    if (const auto number = integer_at(port, {"targetPort"})) return static_cast<int>(*number);
    for (const auto& container : items_at(pod, {"spec", "containers"})) {
      for (const auto& named : items_at(container, {"ports"})) {
        if (text_at(named, {"name"}) == text_at(port, {"targetPort"})) {
          return static_cast<int>(integer_at(named, {"containerPort"}).value_or(0));
        }
      }
    }
  }
  throw Error{fmt::format("the Service {} has no port {}", kube::name_of(service), service_port)};
}

}  // namespace

bool is_in_cluster(const std::string& url) {
  return service_named_by(net::Url::parse(url).host).has_value();
}

kube::PortForward forward_to(const std::shared_ptr<kube::Client>& client, const std::string& url,
                             const Deadline& deadline) {
  const auto parts = net::Url::parse(url);
  const auto service = find_service(*client, parts.host, deadline);
  const auto pod = newest_ready_pod(*client, service, deadline);
  return kube::Pod{client, kube::name_of(pod), kube::namespace_of(pod)}.forward_port(
      pod_port(service, pod, parse_integer(parts.port).value_or(0)));
}

}  // namespace slipway::function
