#include "slipway/cli/report_format.hpp"

#include <fmt/core.h>

namespace slipway::cli {
namespace {

JsonObject error_to_json(const Error& error) {
  JsonObject json;
  json["message"] = error.message();
  if (!error.hint().empty()) json["hint"] = error.hint();
  return json;
}

JsonObject change_to_json(const apply::Change& change) {
  JsonObject json{{"group", change.object.group},
                  {"kind", change.object.kind},
                  {"namespace", change.object.namespace_name},
                  {"name", change.object.name},
                  {"action", to_string(change.action)}};
  if (!change.source.empty()) json["source"] = change.source;
  if (change.error) json["error"] = error_to_json(*change.error);
  if (!change.diff.empty()) json["diff"] = change.diff;
  return json;
}

}  // namespace

std::string format_changes(const apply::Report& report, bool dry_run) {
  std::map<std::string, int> mentions;
  for (const auto& change : report.changes) ++mentions[change.object.to_string()];
  std::string lines;
  for (const auto& [object, action, source, error, diff] : report.changes) {
    // An object that is not of the input has no other clue to its namespace.
    const bool ambiguous = source.empty() && mentions[object.to_string()] > 1;
    lines += fmt::format("{} {}{}\n", ambiguous ? object.describe() : object.to_string(), to_string(action),
                         dry_run ? " (dry run)" : "");
  }
  return lines;
}

Json report_to_json(const apply::Report& report, bool dry_run) {
  JsonArray changes;
  for (const auto& change : report.changes) changes.emplace_back(change_to_json(change));
  JsonObject json{{"ok", report.ok()}, {"dryRun", dry_run}};
  json["changes"] = std::move(changes);
  if (report.failure || report.interrupted) {
    json["error"] = error_to_json(report.failure.value_or(Error{"interrupted"}));
  }
  return json;
}

}  // namespace slipway::cli
