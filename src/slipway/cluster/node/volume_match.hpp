#pragma once

#include <span>
#include <string>
#include <string_view>

#include "slipway/document/json.hpp"

namespace slipway::cluster {

/// The binder frees a volume with this annotation again if its claim is bound to another.
constexpr std::string_view bound_by_controller = "pv.kubernetes.io/bound-by-controller";

/// Of a PersistentVolumeClaim or a PersistentVolume.
std::string storage_class_of(const Json& object);

/// The existing volume that should serve a claim without a selector, by the rules of Kubernetes' binder: one
/// that is reserved for it, or else the smallest free one that fits. Null if there is none. Unlike the
/// binder, it also takes a volume that is too new to be marked as available.
const Json* find_volume_for(const Json& claim, std::span<const Json> volumes);

/// Whether a volume that fits is held by a claim that holds two, of which the binder will free one.
bool may_get_a_freed_volume(const Json& claim, std::span<const Json> volumes);

}  // namespace slipway::cluster
