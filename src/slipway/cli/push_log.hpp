#pragma once

#include "slipway/cli/framework/console.hpp"
#include "slipway/oci/registry/push.hpp"

namespace slipway::cli {

/// Tells of images that were sent: each at once, or with `json` all at the end.
struct PushLog {
  /// `deed` is like "pushed".
  void note(const std::string& deed, const oci::Reference& name, const oci::PushReport& report,
            Console& console);
  /// For one that has gone no further than the local store.
  void note_stored(const oci::Reference& name, const std::string& digest, Console& console);
  /// Returns the exit code.
  int finish(Console& console) const;

  bool json = false;
  JsonArray images;
};

}  // namespace slipway::cli
