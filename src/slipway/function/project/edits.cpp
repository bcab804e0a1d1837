#include "slipway/function/project/edits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::function::edits {
namespace {

/// A list in func.yaml, and the key that tells its entries apart.
struct List {
  std::string_view section;
  std::string_view name;
  std::string_view key;

  /// It is added if it is missing.
  JsonArray& in(Json& file) const {
    if (!value_at(file, {section, name}).is_array()) set_at(file, {section, name}, JsonArray{});
    return find_at(file, {section, name})->get_array();
  }

  Json* find(JsonArray& entries, const std::string& wanted) const {
    return std::ranges::find_if(entries, [&](const Json& entry) {
      const auto& stated = value_at(entry, {key});
      if (stated.is_null()) return text_at(entry, {"value"}) == wanted;
      return stated.is_string() ? stated.get_string() == wanted : stated == document::resolve_plain(wanted);
    });
  }

  Json& find_or_add(Json& file, const std::string& wanted) const {
    auto& entries = in(file);
    auto* found = find(entries, wanted);
    return found != entries.end() ? *found : entries.emplace_back(JsonObject{{key, wanted}});
  }
};

constexpr List variables{"run", "envs", "name"};
constexpr List volumes{"run", "volumes", "path"};
constexpr List labels{"deploy", "labels", "key"};
constexpr List subscriptions{"deploy", "subscriptions", "source"};

void erase_with_empty_section(Json& file, std::string_view section, std::string_view key) {
  if (erase_at(file, {section, key}) && members_at(file, {section}).empty()) erase_at(file, {section});
}

Project::Edit remove_from(const List& list, std::string wanted) {
  return [list, wanted = std::move(wanted)](Json& file) {
    auto& entries = list.in(file);
    const auto* found = list.find(entries, wanted);
    if (found == entries.end()) {
      throw Error{fmt::format("{}.{} of func.yaml has no \"{}\"", list.section, list.name, wanted)};
    }
    entries.erase(found);
    if (entries.empty()) erase_with_empty_section(file, list.section, list.name);
  };
}

Json to_entry(const Volume& volume) {
  Json entry = JsonObject{{"path", volume.path}};
  switch (volume.kind) {
    case Volume::Kind::secret: set_at(entry, {"secret"}, Json(volume.source)); break;
    case Volume::Kind::config_map: set_at(entry, {"configMap"}, Json(volume.source)); break;
    case Volume::Kind::claim:
      set_at(entry, {"persistentVolumeClaim", "claimName"}, Json(volume.source));
      if (volume.read_only) set_at(entry, {"persistentVolumeClaim", "readOnly"}, true);
      break;
    case Volume::Kind::empty_directory:
      set_at(entry, {"emptyDir"}, JsonObject{});
      if (!volume.medium.empty()) set_at(entry, {"emptyDir", "medium"}, Json(volume.medium));
      if (!volume.size_limit.empty()) set_at(entry, {"emptyDir", "sizeLimit"}, Json(volume.size_limit));
      break;
  }
  return entry;
}

}  // namespace

Project::Edit set(std::string_view path, Json value) {
  return [path = std::string{path}, value = std::move(value)](Json& file) {
    const auto [section, key, in_section] = cut(path, ".");
    if (value != "" && value != false) {
      in_section ? set_at(file, {section, key}, value) : set_at(file, {path}, value);
    } else if (in_section) {
      erase_with_empty_section(file, section, key);
    } else {
      erase_at(file, {path});
    }
  };
}

Project::Edit annotate(std::string key, std::string value) {
  return [key = std::move(key), value = std::move(value)](Json& file) {
    if (!value.empty()) return set_at(file, {"deploy", "annotations", key}, Json(value));
    if (erase_at(file, {"deploy", "annotations", key}) &&
        members_at(file, {"deploy", "annotations"}).empty()) {
      erase_with_empty_section(file, "deploy", "annotations");
    }
  };
}

Project::Edit set_variable(NamedValue variable) {
  return [variable = std::move(variable)](Json& file) {
    auto& entry = variables.find_or_add(file, variable.name.empty() ? variable.value : variable.name);
    if (variable.name.empty()) entry = JsonObject{};
    set_at(entry, {"value"}, Json(variable.value));
  };
}

Project::Edit set_label(NamedValue label) {
  return [label = std::move(label)](Json& file) {
    set_at(labels.find_or_add(file, label.name), {"value"}, Json(label.value));
  };
}

Project::Edit remove_variable(std::string name) {
  return remove_from(variables, std::move(name));
}

Project::Edit remove_label(std::string key) {
  return remove_from(labels, std::move(key));
}

Project::Edit add_volume(const Volume& volume) {
  return [entry = to_entry(volume)](Json& file) { volumes.in(file).push_back(entry); };
}

Project::Edit remove_volume(std::string path) {
  return remove_from(volumes, std::move(path));
}

Project::Edit subscribe(Subscription subscription) {
  return [subscription = std::move(subscription)](Json& file) {
    auto& entry = subscriptions.find_or_add(file, subscription.broker);
    for (const auto& [key, value] : subscription.filters) set_at(entry, {"filters", key}, Json(value));
  };
}

}  // namespace slipway::function::edits
