#include "slipway/function/project/func_yaml.hpp"

#include <fmt/core.h>

#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/function/project/migrations.hpp"
#include "slipway/function/project/placeholder.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::function {
namespace {

/// What `parse` makes of the setting's text. Nothing if there is none, or if it throws, which is a refusal.
template <class Parse>
auto parsed(const Setting& setting, const Parse& parse) -> std::optional<decltype(parse(""))> {
  try {
    if (!setting.text().empty()) return parse(setting.text());
  } catch (const Error& error) {
    setting.refuse(error.message());
  }
  return std::nullopt;
}

std::string object_name(const Setting& setting) {
  return setting.text(kube::is_dns_subdomain, "a name of lower-case letters, digits, \"-\" and \".\"");
}

std::string namespace_name(const Setting& setting) {
  return setting.text(kube::is_dns_label, "a name of up to 63 lower-case letters, digits and \"-\"");
}

std::string quantity(const Setting& setting) {
  return setting.text([](std::string_view text) { return kube::is_quantity(text) && !text.starts_with('-'); },
                      "an amount such as 100m or 64Mi");
}

std::string image_name(const Setting& setting) {
  return parsed(setting, oci::Reference::parse) ? setting.text() : "";
}

std::string deployer_name(const Setting& setting) {
  return setting.choice({"knative", "raw", "keda"});
}

void require_unique(const Setting& setting, std::set<std::string>& seen) {
  if (!setting.text().empty() && !seen.insert(setting.text()).second) {
    setting.refuse(fmt::format("\"{}\" is there twice", setting.text()));
  }
}

bool is_variable_name(std::string_view text) {
  return consists_of(to_lower(text), "abcdefghijklmnopqrstuvwxyz0123456789-._") &&
         !parse_integer(text.substr(0, 1));
}

bool is_attribute_name(std::string_view text) {
  return consists_of(text, "abcdefghijklmnopqrstuvwxyz0123456789") && is_variable_name(text);
}

enum class ValueSources { local, also_cluster };

void check_placeholder(const Setting& value, bool is_named, ValueSources sources) {
  const auto reading = parsed(value, Placeholder::parse);
  if (!reading && !value.is_empty()) return;
  const auto placeholder = reading.value_or(std::nullopt);
  const bool in_cluster = placeholder && placeholder->kind != Placeholder::Kind::local;
  if (in_cluster && sources == ValueSources::local) return value.refuse("only {{ env:NAME }} can stand here");
  const bool all_keys = in_cluster && placeholder->key.empty();
  if (is_named && all_keys) value.refuse("a named variable needs a key, as in {{ secret:NAME:KEY }}");
  if (!is_named && !all_keys) {
    value.refuse("the entry needs a name, unless it is {{ secret:NAME }} or {{ configMap:NAME }}");
  }
}

std::vector<NamedValue> read_variables(const Setting& list, ValueSources sources) {
  std::vector<NamedValue> variables;
  std::set<std::string> names;
  for (const auto& entry : list.elements()) {
    require_unique(entry["name"], names);
    if (entry["value"].exists()) {
      check_placeholder(entry["value"], !entry["name"].is_empty(), sources);
    } else {
      entry["value"].refuse("this is missing; for an empty value write \"\"");
    }
    variables.push_back({entry["name"].text(is_variable_name, "a variable's name"), entry["value"].text()});
  }
  return variables;
}

std::vector<NamedValue> read_labels(const Setting& list) {
  std::vector<NamedValue> labels;
  const auto is_value = [](std::string_view text) {
    return text.starts_with("{{") || kube::is_label_value(text);
  };
  for (const auto& entry : list.elements()) {
    check_placeholder(entry["value"], true, ValueSources::local);
    labels.push_back(
        {entry["key"].required().text(kube::is_label_key, "a label's key, such as team or example.com/team"),
         entry["value"].text(is_value,
                             "a label's value: up to 63 letters, digits and inner \"-\", \"_\" and \".\"")});
  }
  return labels;
}

Volume read_volume(const Setting& entry) {
  using Kind = Volume::Kind;
  std::vector<Volume> stated;
  if (entry["secret"].exists()) {
    stated.push_back({.kind = Kind::secret, .source = object_name(entry["secret"].required())});
  }
  if (entry["configMap"].exists()) {
    stated.push_back({.kind = Kind::config_map, .source = object_name(entry["configMap"].required())});
  }
  if (const auto claim = entry["persistentVolumeClaim"]; claim.exists()) {
    stated.push_back({.kind = Kind::claim,
                      .source = object_name(claim["claimName"].required()),
                      .read_only = claim["readOnly"].flag()});
  }
  if (const auto empty = entry["emptyDir"]; empty.exists()) {
    stated.push_back({.kind = Kind::empty_directory,
                      .medium = empty["medium"].choice({"Memory"}),
                      .size_limit = quantity(empty["sizeLimit"])});
  }
  if (stated.size() != 1) {
    entry.refuse("a volume needs exactly one of secret, configMap, persistentVolumeClaim and emptyDir");
  }
  stated.resize(1);
  stated[0].path = entry["path"].required().text();
  return stated[0];
}

BuildSettings read_build(const Setting& build) {
  BuildSettings settings{.builder = build["builder"].choice({"host", "pack", "s2i"}),
                         .base_image = image_name(build["baseImage"]),
                         .variables = read_variables(build["buildEnvs"], ValueSources::local),
                         .git_url = build["git"]["url"].text(),
                         .git_revision = build["git"]["revision"].text()};
  quantity(build["pvcSize"]);
  for (const std::string key : {"buildpacks", "builderImages"}) {
    if (!build[key].is_empty()) settings.for_other_builders.push_back("build." + key);
  }
  return settings;
}

void read_run(const Setting& run, Function& function) {
  std::set<std::string> paths;
  for (const auto& entry : run["volumes"].elements()) {
    require_unique(entry["path"], paths);
    function.volumes.push_back(read_volume(entry));
  }
  function.variables = read_variables(run["envs"], ValueSources::also_cluster);
  if (const auto timeout = parsed(run["startTimeout"], parse_duration); timeout > Duration::zero()) {
    function.start_timeout = *timeout;
  }
  function.uses_kafka = !run["kafka"].is_empty();
}

void read_options(const Setting& options, Function& function) {
  const auto scale = options["scale"];
  function.scale = {.min = scale["min"].count(),
                    .max = scale["max"].count(),
                    .metric = scale["metric"].choice({"concurrency", "rps"}),
                    .target = scale["target"].number(0.01, 1e9),
                    .utilization = scale["utilization"].number(1, 100)};
  if (function.scale.max > 0 && function.scale.max < function.scale.min) {
    scale["max"].refuse("this is less than min");
  }

  const auto resources = options["resources"];
  for (const auto* key : {"cpu", "memory"}) {
    if (const auto amount = quantity(resources["requests"][key]); !amount.empty()) {
      function.requests[key] = amount;
    }
    if (const auto amount = quantity(resources["limits"][key]); !amount.empty()) {
      function.limits[key] = amount;
    }
  }
  function.concurrency = resources["limits"]["concurrency"].count();
}

Exposure read_exposure(const Setting& annotations) {
  const auto kind = annotations[Exposure::kind_key].choice({"none", "ingress", "httproute"});
  const auto is_gateway = [](std::string_view text) {
    const auto [first, second, has_both] = cut(text, "/");
    return kube::is_dns_subdomain(first) && (!has_both || kube::is_dns_subdomain(second));
  };
  Exposure exposure{
      .host = object_name(annotations[Exposure::host_key]),
      .gateway = annotations[Exposure::gateway_key].text(is_gateway, "a Gateway, as NAME or NAMESPACE/NAME")};
  if (kind == "ingress") exposure.kind = Exposure::Kind::ingress;
  if (kind == "httproute") exposure.kind = Exposure::Kind::http_route;
  return exposure;
}

void read_deploy(const Setting& deploy, Function& function) {
  function.deployed = {namespace_name(deploy["namespace"]), image_name(deploy["image"]),
                       deployer_name(deploy["deployer"])};
  function.annotations = deploy["annotations"].texts();
  for (const auto& [key, value] : function.annotations) {
    if (!kube::is_label_key(to_lower(key))) {
      deploy["annotations"][key].refuse("this is not an annotation's key");
    }
  }
  function.exposure = read_exposure(deploy["annotations"]);
  for (const auto* key : {Exposure::kind_key, Exposure::host_key, Exposure::gateway_key})
    function.annotations.erase(key);
  read_options(deploy["options"], function);
  function.labels = read_labels(deploy["labels"]);
  const auto health = deploy["healthEndpoints"];
  if (!health["liveness"].is_empty()) function.liveness_path = health["liveness"].text();
  if (!health["readiness"].is_empty()) function.readiness_path = health["readiness"].text();
  function.service_account = object_name(deploy["serviceAccountName"]);
  function.image_pull_secret = object_name(deploy["imagePullSecret"]);
  for (const auto& entry : deploy["subscriptions"].elements()) {
    for (const auto& [name, value] : entry["filters"].texts()) {
      if (is_attribute_name(name)) continue;
      entry["filters"][name].refuse(
          "an attribute's name has only lower-case letters and digits, and starts with a letter");
    }
    function.subscriptions.push_back({object_name(entry["source"].required()), entry["filters"].texts()});
  }
  function.management_disabled = deploy["managementDisabled"].flag();
}

bool is_version(std::string_view text) {
  return split(text, '.').size() >= 3 && parse_integer(split(text, '.')[1]);
}

}  // namespace

Function read_function(const Json& file, Complaints& complaints) {
  const Setting root{file, complaints};
  root.check_shape(func_yaml_schema());
  complaints.throw_if_any();

  if (is_newer_than_known(root["specVersion"].text(is_version, "a version such as 0.36.0"))) {
    root["specVersion"].warn(
        fmt::format("this is newer than {}, the last that Slipway knows", current_spec_version));
  }
  Function function{
      .name = root["name"].required().text(
          kube::is_dns_1035_label,
          "a name of up to 63 lower-case letters, digits and \"-\" that starts with a letter"),
      .domain = object_name(root["domain"]),
      .runtime = to_lower(root["runtime"].required().text(kube::is_label_value, "a runtime's name")),
      .registry = root["registry"].text(),
      .registry_insecure = root["registryInsecure"].flag(),
      .image = image_name(root["image"]),
      .namespace_name = namespace_name(root["namespace"]),
      .deployer = deployer_name(root["deployer"]),
      .created = parsed(root["created"].required(), parse_timestamp)
                     .value_or(std::chrono::system_clock::time_point{}),
      .invoke = root["invoke"].choice({"http", "cloudevent", "cloudevents"}),
      .build = read_build(root["build"])};
  if (function.invoke == "cloudevents") function.invoke = "cloudevent";
  while (function.registry.ends_with('/')) function.registry.pop_back();
  parsed(root["registry"],
         [&](const std::string&) { return oci::Reference::parse(function.registry + "/function"); });
  read_run(root["run"], function);
  read_deploy(root["deploy"], function);
  complaints.throw_if_any();
  return function;
}

}  // namespace slipway::function
