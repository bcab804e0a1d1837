#include "slipway/testkit/addons/record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/operations.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::testkit {
namespace {

constexpr int format_version = 1;
constexpr auto home = "kube-system";
constexpr auto label = "slipway.dev/addon";

ObjectName object_name_in(const Fields& entry) {
  const auto metadata = entry.object("metadata");
  return {entry.text("apiVersion"), entry.text("kind"), metadata.text("name"),
          metadata.has("namespace") ? metadata.text("namespace") : ""};
}

AddonRecord record_in(const Json& config_map) try {
  const auto json = parse_json(text_at(config_map, {"data", "record"}));
  const Fields fields{json};
  fields.require_format(format_version);
  AddonRecord record{.name = text_at(config_map, {"metadata", "labels", label}),
                     .dependencies = fields.texts("dependencies"),
                     .complete = fields.flag("complete"),
                     .declared = fields.flag("declared"),
                     .version = fields.text("version"),
                     .uids = fields.has("uids") ? fields.text_map("uids") : StringMap{},
                     .helm_namespace = fields.text("helmNamespace")};
  for (const auto& each : fields.objects("objects")) record.objects.push_back(object_name_in(each));
  for (const auto& each : fields.objects("checks"))
    record.checks.push_back({object_name_in(each), each.text("condition")});
  return record;
} catch (const Error& error) {
  throw Error{fmt::format("the ConfigMap {} in {} is damaged, or of a later release: {}",
                          kube::name_of(config_map), home, error.message()),
              "upgrade Slipway, or delete it"};
}

std::string config_map_name(const std::string& addon) {
  return "slipway-addon-" + addon;
}

/// Runs parallel to `objects`, and is null for one that cannot be read.
std::vector<Json> read_metadata(const std::vector<ObjectName>& objects, const AddonContext& context) {
  const auto discovery = kube::Discovery::fetch(context.client, context.deadline);
  std::vector<Json> live(objects.size());
  parallel_for(objects.size(), apply::requests_in_flight, [&](std::size_t index) {
    const auto& [api_version, kind, name, namespace_name] = objects[index];
    const auto* resource = discovery.find_preferred(kube::GroupVersion::parse(api_version).group, kind);
    if (resource == nullptr) return;
    const auto response =
        context.client.send({.path = resource->path(resource->namespaced ? namespace_name : "", name),
                             .accept = std::string{kube::accept_metadata},
                             .quiet = true},
                            context.deadline);
    if (response.ok()) live[index] = kube::body_of(response);
  });
  return live;
}

}  // namespace

std::map<std::string, AddonRecord> AddonRecord::read_all(const AddonContext& context) {
  std::map<std::string, AddonRecord> all;
  for (const auto& each :
       context.client.list({kube::builtin::config_maps(), home, label}, context.deadline).items) {
    const auto record = record_in(each);
    all.emplace(record.name, record);
  }
  return all;
}

AddonRecord AddonRecord::read(const std::string& name, const AddonContext& context) {
  const auto object =
      context.client.get(kube::builtin::config_maps(), home, config_map_name(name), context.deadline);
  return object ? record_in(*object) : AddonRecord{.name = name};
}

void AddonRecord::save(const AddonContext& context) const {
  JsonArray listed;
  for (const auto& each : objects) listed.push_back(each.to_json());
  JsonArray checked;
  for (const auto& each : checks) {
    set_at(checked.emplace_back(each.object.to_json()), {"condition"}, Json(each.condition));
  }
  const JsonObject record{{"formatVersion", format_version},
                          {"dependencies", to_json_array(dependencies)},
                          {"complete", complete},
                          {"declared", declared},
                          {"version", version},
                          {"helmNamespace", helm_namespace},
                          {"objects", listed},
                          {"uids", to_json_object(uids)},
                          {"checks", checked}};
  auto object = ObjectName{"v1", "ConfigMap", config_map_name(name), home}.to_json();
  set_at(object, {"metadata", "labels", label}, Json(name));
  set_at(object, {"data", "record"}, Json(to_json(record)));
  context.client.apply(kube::builtin::config_maps(), object, context.deadline);
}

void AddonRecord::erase(const AddonContext& context) const {
  const auto& config_maps = kube::builtin::config_maps();
  if (const auto object = context.client.get(config_maps, home, config_map_name(name), context.deadline)) {
    context.client.remove(config_maps, *object, context.deadline);
  }
}

bool AddonRecord::wrote(const ObjectName& object, const Json& live) const {
  if (std::ranges::count(objects, object.describe(), &ObjectName::describe) == 0) return false;
  if (const auto uid = uids.find(object.describe()); uid != uids.end())
    return uid->second == kube::uid_of(live);

  // The deployment was cut short, or 0.1 made it. An apply of no more than a name leaves no manager.
  const auto writers = items_at(live, {"metadata", "managedFields"});
  return writers.empty() || std::ranges::any_of(writers, [](const Json& writer) {
           return text_at(writer, {"manager"}) == apply::Options{}.field_manager;
         });
}

void AddonRecord::learn_uids(const AddonContext& context) {
  const auto live = read_metadata(objects, context);
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (!live[index].is_null()) uids.emplace(objects[index].describe(), kube::uid_of(live[index]));
  }
}

AddonRecord AddonRecord::without_replaced(const AddonContext& context) const {
  const auto live = read_metadata(objects, context);
  auto rest = *this;
  rest.objects.clear();
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (live[index].is_null() || wrote(objects[index], live[index])) rest.objects.push_back(objects[index]);
  }
  return rest;
}

}  // namespace slipway::testkit
