#include "slipway/cluster/node/volume_match.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

/// `quantity` is in the server's canonical form: "1536Mi", "2G", "1e9", "1500m".
double bytes_in(std::string_view quantity) {
  double number = 0;
  const auto* end = quantity.data() + quantity.size();
  const std::string_view suffix{std::from_chars(quantity.data(), end, number).ptr, end};
  if (suffix.empty()) return number;
  if (suffix == "m") return number / 1000;
  const auto power = std::string_view{"kmgtpe"}.find(to_lower(suffix).front()) + 1;
  return number * std::pow(suffix.ends_with('i') ? 1024 : 1000, power);
}

double capacity_of(const Json& volume) {
  return bytes_in(text_at(volume, {"spec", "capacity", "storage"}));
}

bool fits(const Json& volume, const Json& claim) {
  const auto agree_on = [&](std::string_view field) {
    return text_at(volume, {"spec", field}) == text_at(claim, {"spec", field});
  };
  const auto offered = strings_at(volume, {"spec", "accessModes"});
  return !kube::is_terminating(volume) && agree_on("volumeMode") && agree_on("volumeAttributesClassName") &&
         capacity_of(volume) >= bytes_in(text_at(claim, {"spec", "resources", "requests", "storage"})) &&
         std::ranges::all_of(strings_at(claim, {"spec", "accessModes"}),
                             [&](const std::string& mode) { return std::ranges::count(offered, mode) > 0; });
}

bool is_reserved_for(const Json& volume, const Json& claim) {
  const auto& holder = value_at(volume, {"spec", "claimRef"});
  return text_at(holder, {"namespace"}) == kube::namespace_of(claim) &&
         text_at(holder, {"name"}) == kube::name_of(claim) &&
         is_one_of(text_at(holder, {"uid"}), {"", kube::uid_of(claim)});
}

bool is_free_for(const Json& volume, const Json& claim) {
  // Where the scheduler has chosen a node, it has also judged the volumes that are tied to one.
  const bool scheduled =
      find_at(claim, {"metadata", "annotations", "volume.kubernetes.io/selected-node"}) != nullptr;
  return find_at(volume, {"spec", "claimRef"}) == nullptr &&
         storage_class_of(volume) == storage_class_of(claim) &&
         (!scheduled || find_at(volume, {"spec", "nodeAffinity"}) == nullptr);
}

}  // namespace

std::string storage_class_of(const Json& object) {
  auto name = text_at(object, {"metadata", "annotations", "volume.beta.kubernetes.io/storage-class"});
  return name.empty() ? text_at(object, {"spec", "storageClassName"}) : name;
}

const Json* find_volume_for(const Json& claim, std::span<const Json> volumes) {
  const Json* smallest = nullptr;
  for (const auto& volume : volumes) {
    if (!fits(volume, claim)) continue;
    if (is_reserved_for(volume, claim)) return &volume;
    if (is_free_for(volume, claim) && (smallest == nullptr || capacity_of(volume) < capacity_of(*smallest))) {
      smallest = &volume;
    }
  }
  return smallest;
}

bool may_get_a_freed_volume(const Json& claim, std::span<const Json> volumes) {
  const auto holder_of = [](const Json& volume) { return text_at(volume, {"spec", "claimRef", "uid"}); };
  return std::ranges::any_of(volumes, [&](const Json& volume) {
    return find_at(volume, {"metadata", "annotations", bound_by_controller}) != nullptr &&
           text_at(volume, {"status", "phase"}) != "Released" && !holder_of(volume).empty() &&
           storage_class_of(volume) == storage_class_of(claim) && fits(volume, claim) &&
           std::ranges::count(volumes, holder_of(volume), holder_of) > 1;
  });
}

}  // namespace slipway::cluster
