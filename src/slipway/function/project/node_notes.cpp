#include "slipway/function/project/node_notes.hpp"

#include "slipway/base/text/text.hpp"
#include "slipway/function/project/edits.hpp"

namespace slipway::function {
namespace {

constexpr auto variable_prefix = "run.envs.";
constexpr auto annotation_prefix = "deploy.annotations.";

bool is_whereabouts(std::string_view key) {
  return is_one_of(key, {"deploy.namespace", "deploy.image", "deploy.deployer"});
}

/// With keys such as "registry", "build.baseImage" and "run.envs.NAME".
Json flatten(const Json& file) {
  JsonObject values;
  for (const auto& section : members_at(file, {})) {
    const std::string name = section.key();
    if (!section.value().is_structured()) values[name] = section.value();
    for (const auto& member : members_at(section.value(), {})) {
      if (!member.value().is_structured()) values[name + "." + std::string{member.key()}] = member.value();
    }
  }
  for (const auto& variable : items_at(file, {"run", "envs"})) {
    const auto name = text_at(variable, {"name"});
    if (!name.empty()) values[variable_prefix + name] = value_at(variable, {"value"});
  }
  for (const auto& each : members_at(file, {"deploy", "annotations"}))
    values[annotation_prefix + std::string{each.key()}] = each.value();
  return values;
}

}  // namespace

Json notes_between(const Json& file, const Json& wanted) {
  const auto before = flatten(file);
  const auto after = flatten(wanted);
  JsonObject notes;
  for (const auto* values : {&before, &after}) {
    for (const auto& member : members_at(*values, {})) {
      const auto& was = value_at(before, {member.key()});
      const auto& now = value_at(after, {member.key()});
      if (was != now || is_whereabouts(member.key())) {
        notes[member.key()] = JsonObject{{"inFile", was}, {"onNode", now}};
      }
    }
  }
  return notes;
}

void apply_notes(const Json& notes, Json& file) {
  const auto values = flatten(file);
  for (const auto& note : members_at(notes, {})) {
    const std::string key = note.key();
    const auto& in_file = value_at(values, {key});
    const auto& on_node = value_at(note.value(), {"onNode"});
    if (in_file == on_node || (in_file != value_at(note.value(), {"inFile"}) && !is_whereabouts(key)))
      continue;
    const std::string variable{cut(key, variable_prefix).after};
    if (key.starts_with(annotation_prefix)) {
      edits::annotate(std::string{cut(key, annotation_prefix).after}, text_at(on_node, {}))(file);
    } else if (variable.empty()) {
      edits::set(key, on_node.is_null() ? Json("") : on_node)(file);
    } else if (on_node.is_null()) {
      edits::remove_variable(variable)(file);
    } else {
      edits::set_variable({variable, text_at(on_node, {})})(file);
    }
  }
}

}  // namespace slipway::function
