#include "slipway/cli/func/format.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/kube/selector.hpp"

namespace slipway::cli {
namespace {

using function::Description;

std::string value_of(const StringMap& values, std::string_view key) {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

std::vector<std::string> routes_of(const Description& function) {
  auto routes = function.more_urls;
  if (!function.url.empty()) routes.insert(routes.begin(), function.url);
  return routes;
}

std::string state_of(const std::string& trouble) {
  return trouble.empty() ? "ready" : "not ready: " + trouble;
}

Json to_data(const Description& function, const StringMap& image_labels, bool is_json) {
  JsonArray subscriptions;
  for (const auto& [subscription, trouble] : function.subscriptions) {
    const auto& [broker, filters] = subscription;
    subscriptions.emplace_back(JsonObject{{"source", value_of(filters, "source")},
                                          {"type", value_of(filters, "type")},
                                          {"broker", broker},
                                          {"filters", to_json_object(filters)},
                                          {"ready", trouble.empty()},
                                          {"reason", trouble}});
  }
  JsonArray revisions;
  for (const auto& [name, traffic, replicas, trouble] : function.revisions) {
    revisions.emplace_back(JsonObject{{"name", name},
                                      {"traffic", traffic},
                                      {"replicas", replicas},
                                      {"ready", trouble.empty()},
                                      {"reason", trouble}});
  }
  JsonObject data{
      {is_json ? "Route" : "route", function.url},
      {"routes", to_json_array(routes_of(function))},
      {"name", function.ref.name},
      {"image", function.image},
      {"namespace", function.ref.namespace_name},
      {"deployer", function.deployer},
      {"subscriptions",
       is_json && function.deployer == "raw" && subscriptions.empty() ? Json{} : Json(subscriptions)},
      {"labels", to_json_object(function.labels)},
      {"middleware", JsonObject{{"version", value_of(image_labels, "middleware-version")}}}};
  if (const auto revision = value_of(image_labels, "org.opencontainers.image.revision"); !revision.empty()) {
    data["revision"] = revision;
  }
  data["generation"] = function.generation;
  data["ready"] = to_lower(function.ready);
  data["revisions"] = revisions;
  data["restarts"] = function.restarts;
  return data;
}

std::string to_text(const Description& function, bool is_plain) {
  std::vector<std::string> subscriptions;
  std::vector<std::string> triggers;
  for (const auto& [subscription, trouble] : function.subscriptions) {
    const auto& [broker, filters] = subscription;
    subscriptions.push_back(
        fmt::format("{} {} {}", value_of(filters, "source"), value_of(filters, "type"), broker));
    triggers.push_back(fmt::format("{} {} {}", broker, filters.empty() ? "*" : kube::format_selector(filters),
                                   state_of(trouble)));
  }
  std::vector<std::string> revisions;
  for (const auto& [name, traffic, replicas, trouble] : function.revisions) {
    revisions.push_back(fmt::format("{} {}% {} {}", name, traffic, replicas, state_of(trouble)));
  }
  std::vector<std::string> labels;
  for (const auto& [key, value] : function.labels) {
    labels.push_back(fmt::format("{}{} {}", key, is_plain ? "" : ":", value));
  }

  std::string text;
  const auto add = [&](std::string_view word, std::string_view heading,
                       const std::vector<std::string>& values) {
    if (!is_plain && !values.empty()) text += fmt::format("{}:\n", heading);
    for (const auto& value : values) text += fmt::format("{} {}\n", is_plain ? word : " ", value);
  };
  add("Name", "Function name", {function.ref.name});
  add("Image", "Function is built in image", {function.image});
  add("Namespace", "Function is deployed in namespace", {function.ref.namespace_name});
  add("Route", "Routes", routes_of(function));
  add("Ready", "Function is ready", {to_lower(function.ready)});
  add("Deployer", "Deployer", {function.deployer});
  add("Subscription", "Subscriptions (Source, Type, Broker)", subscriptions);
  add("Trigger", "Triggers (Broker, Filters, State)", triggers);
  add("Revision", "Revisions (Name, Traffic, Pods, State)", revisions);
  add("Restarts", "Restarts", {std::to_string(function.restarts)});
  add("Label", "Labels", labels);
  return text;
}

}  // namespace

void print_data(Console& console, const Json& data, std::string_view format) {
  console.print_verbatim(format == "json" ? to_json(data) + "\n"
                                          : document::to_yaml(data, document::KeyOrder::given));
}

const std::vector<std::string>& func_formats() {
  static const std::vector<std::string> formats{"human", "plain", "json", "yaml", "url"};
  return formats;
}

void print_functions(Console& console, const std::vector<function::Summary>& functions,
                     std::string_view format) {
  JsonArray data;
  std::vector<std::vector<std::string>> rows{
      {"NAME", "NAMESPACE", "RUNTIME", "DEPLOYER", "URL", "READY", "REPLICAS"}};
  std::string urls;
  for (const auto& [ref, runtime, deployer, url, ready, replicas] : functions) {
    data.emplace_back(JsonObject{{"name", ref.name},
                                 {"namespace", ref.namespace_name},
                                 {"runtime", runtime},
                                 {"url", url},
                                 {"ready", ready},
                                 {"deployer", deployer},
                                 {"replicas", replicas}});
    rows.push_back({ref.name, ref.namespace_name, runtime, deployer, url, ready, std::to_string(replicas)});
    urls += url + "\n";
  }
  if (is_one_of(format, {"json", "yaml"})) return print_data(console, data, format);
  if (format == "url") return console.print(urls);
  if (!functions.empty()) console.print_table(rows, 2);
}

void print_description(Console& console, const Description& description, const StringMap& image_labels,
                       std::string_view format) {
  if (is_one_of(format, {"json", "yaml"})) {
    return print_data(console, to_data(description, image_labels, format == "json"), format);
  }
  console.print(format == "url" ? description.url + "\n" : to_text(description, format == "plain"));
}

}  // namespace slipway::cli
