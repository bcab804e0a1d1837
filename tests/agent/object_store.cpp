#include "agent/object_store.hpp"

#include <algorithm>
#include <utility>

#include "slipway/base/duration.hpp"
#include "slipway/base/text/encoding.hpp"

namespace slipway::test {

Json ObjectStore::get(const Key& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? Json{} : found->second;
}

JsonArray ObjectStore::list(const Filter& filter) const {
  JsonArray items;
  for (const auto& [key, object] : objects_) {
    if (filter(key, object)) items.push_back(object);
  }
  return items;
}

Json ObjectStore::put(const Key& key, Json object) {
  const auto before = get(key);
  if (before == object) return object;
  ++version_;
  objects_.erase(key);
  if (!object.is_null()) {
    const auto set = [&](std::string_view field, const std::string& initial) {
      set_at(object, {"metadata", field},
             Json(before.is_null() ? initial : text_at(before, {"metadata", field})));
    };
    set("uid", random_hex(32));
    set("creationTimestamp", format_timestamp(std::chrono::system_clock::now()));
    if (!key.namespace_name.empty()) set("namespace", key.namespace_name);
    set_at(object, {"metadata", "resourceVersion"}, Json(std::to_string(version_)));
    set_at(object, {"metadata", "annotations", "kcp.io/cluster"}, Json(key.cluster));
    objects_.emplace(key, object);
  }
  history_.push_back({version_, key, before, object});
  return object;
}

std::optional<std::string> ObjectStore::events_after(std::int64_t version, const Filter& filter) const {
  if (version < oldest_ || version > version_) return std::nullopt;
  std::string lines;
  for (auto change = std::ranges::upper_bound(history_, version, {}, &Change::version);
       change != history_.end(); ++change) {
    const bool was = !change->before.is_null() && filter(change->key, change->before);
    const bool is = !change->after.is_null() && filter(change->key, change->after);
    if (!was && !is) continue;
    Json object = is ? change->after : change->before;
    set_at(object, {"metadata", "resourceVersion"}, Json(std::to_string(change->version)));
    lines +=
        to_json(JsonObject{{"type", !was ? "ADDED" : (is ? "MODIFIED" : "DELETED")}, {"object", object}}) +
        "\n";
  }
  return lines;
}

void ObjectStore::forget_history() {
  history_.clear();
  oldest_ = ++version_;
}

void merge_into(Json& object, const Json& patch) {
  if (!patch.is_object()) {
    object = patch;
    return;
  }
  if (!object.is_object()) object = JsonObject{};
  for (const auto& [key, value] : patch.get_object()) {
    if (value.is_null()) {
      object.get_object().erase(key);
    } else {
      merge_into(object.get_object()[key], value);
    }
  }
}

}  // namespace slipway::test
