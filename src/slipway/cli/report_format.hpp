#pragma once

#include <string>

#include "slipway/apply/report.hpp"
#include "slipway/document/json.hpp"

namespace slipway::cli {

/// A line for each object, like kubectl's: "configmap/a created".
std::string format_changes(const apply::Report& report, bool dry_run);

Json report_to_json(const apply::Report& report, bool dry_run);

}  // namespace slipway::cli
