#include "agent/api_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::test {
namespace {

std::string verb_of(const std::string& method, const ApiRequest& request) {
  if (method == "POST") return "create";
  if (method == "PUT") return "update";
  if (method != "GET" || request.plural.empty()) return to_lower(method);
  if (request.query.contains("watch")) return "watch";
  return request.name.empty() ? "list" : "get";
}

}  // namespace

ApiRequest::ApiRequest(const HttpRequest& request)
    : user{cut(request.header("authorization"), "Bearer ").after},
      whole_path{cut(request.target, "?").before},
      content_type{request.header("content-type")},
      body(parse_json_or_null(request.body)),
      impersonates{!request.header("impersonate-user").empty()} {
  for (const auto pair : split(cut(request.target, "?").after, '&')) {
    query.emplace(cut(pair, "=").before, net::percent_decode(cut(pair, "=").after));
  }
  std::deque<std::string> parts;
  for (const auto part : split(std::string_view{whole_path}.substr(1), '/')) {
    parts.push_back(net::percent_decode(part));
  }
  const auto take = [&] {
    if (parts.empty()) return std::string{};
    auto part = parts.front();
    parts.pop_front();
    return part;
  };
  const auto skip = [&](std::string_view part) {
    return !parts.empty() && parts.front() == part && !take().empty();
  };

  if (skip("services") && skip("initializingworkspaces")) initializer = take();
  if (skip("clusters")) cluster = take();
  for (const auto& part : parts) path += "/" + part;
  if (take() == "apis") group = take();
  version = take();
  if (parts.size() > 2 && skip("namespaces")) namespace_name = take();
  plural = take();
  name = take();
  subresource = take();
  verb = verb_of(request.method, *this);
  if (query.contains("fieldSelector")) name = cut(query.at("fieldSelector"), "metadata.name=").after;
}

bool ApiRequest::is_allowed_by(std::span<const Json> rules) const {
  return std::ranges::any_of(rules, [&](const Json& rule) {
    const auto covers = [&](std::string_view field, std::string_view wanted) {
      return std::ranges::any_of(strings_at(rule, {field}), [&](const std::string& each) {
        return each.ends_with('*') ? wanted.starts_with(each.substr(0, each.size() - 1)) : each == wanted;
      });
    };
    if (!covers("verbs", verb)) return false;
    if (plural.empty()) return covers("nonResourceURLs", path);
    return covers("apiGroups", group) && covers("resources", plural) &&
           (items_at(rule, {"resourceNames"}).empty() || covers("resourceNames", name));
  });
}

HttpReply ApiRequest::forbidden() const {
  return refusal(
      403, "Forbidden",
      fmt::format(
          R"({} is forbidden: User "{}" cannot {} resource "{}" in API group "{}" {}: access denied)",
          resource(), user, verb, plural, group,
          namespace_name.empty() ? "at the cluster scope" : "in the namespace \"" + namespace_name + "\""));
}

HttpReply ApiRequest::forbidden_because(const std::string& why) const {
  return refusal(403, "Forbidden", fmt::format(R"({} "cluster" is forbidden: {})", resource(), why));
}

HttpReply ApiRequest::not_found() const {
  return refusal(404, "NotFound", fmt::format(R"({} "{}" not found)", resource(), name));
}

HttpReply ApiRequest::stale() const {
  return refusal(
      409, "Conflict",
      fmt::format(R"(Operation cannot be fulfilled on {} "{}": the object has been modified; please apply )"
                  "your changes to the latest version and try again",
                  resource(), name));
}

HttpReply refusal(int code, std::string_view reason, const std::string& message) {
  return {code, to_json(JsonObject{{"kind", "Status"},
                                   {"apiVersion", "v1"},
                                   {"status", "Failure"},
                                   {"message", message},
                                   {"reason", reason},
                                   {"code", code}})};
}

}  // namespace slipway::test
