#pragma once

#include <functional>
#include <stop_token>

#include "slipway/base/fs/files.hpp"

namespace slipway::function {

/// Calls `work` now, and again whenever a project's sources, its func.yaml or anything else that its last
/// build read have changed and been quiet for a moment. A change also stops the work that is under way,
/// through its token. It ends only by throwing: `Cancelled` after `stop`, or an `Error`.
[[noreturn]] void on_each_change(const Path& directory, const std::stop_token& stop,
                                 const std::function<void(const std::stop_token&)>& work);

}  // namespace slipway::function
