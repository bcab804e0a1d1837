#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "slipway/base/duration.hpp"
#include "slipway/base/progress.hpp"

namespace slipway::apply {

enum class WritePolicy {
  apply,        ///< Server-side apply.
  create_only,  ///< An object that exists is left as it is.
};

struct Options {
  /// For objects that name none; one that names another is then an error. Empty means the connection's.
  std::string namespace_name;
  /// Apply: take over fields that another manager set. Delete: give pods no grace period.
  bool force = false;
  /// Report what would happen, and change nothing.
  bool dry_run = false;
  /// Apply: wait until the objects are ready (by default not). Delete: until they are gone (by default so).
  std::optional<bool> wait;
  /// For the whole call. `Duration::max()` is no limit.
  Duration timeout = std::chrono::minutes{5};

  /// A label selector. Objects of the input that do not match it are left out.
  std::string selector;
  /// Let the last of a repeated YAML key's values win. Otherwise different values are an error.
  bool allow_duplicate_keys = false;
  std::string field_manager = "slipway";
  WritePolicy policy = WritePolicy::apply;
  /// "[RESOURCE/]NAME" of an ApplySet's parent, by default a Secret. The objects become its members, and
  /// earlier members that are not in the input are deleted.
  std::string applyset;

  Progress progress;
  std::stop_token stop;

  /// With `applyset`: accept a source that yields no objects, and so prune what it used to yield.
  bool allow_empty = false;
  /// With `applyset`: delete a Namespace or CRD even if it holds objects that are not the set's.
  bool delete_contents = false;
};

}  // namespace slipway::apply
