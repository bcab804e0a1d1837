#include "slipway/apply/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/apply/problems.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

constexpr std::array action_names{"created", "configured", "unchanged", "pruned",  "deleted", "absent",
                                  "ready",   "pending",    "failed",    "unknown", "skipped"};
static_assert(action_names.size() == static_cast<std::size_t>(Action::skipped) + 1);

}  // namespace

std::string_view to_string(Action action) {
  return action_names.at(static_cast<std::size_t>(action));
}

bool Report::ok() const {
  return !failure && !interrupted &&
         std::ranges::none_of(changes, [](const Change& each) { return each.error.has_value(); });
}

std::size_t Report::count(Action action) const {
  return std::ranges::count(changes, action, &Change::action);
}

std::string Report::summary() const {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < action_names.size(); ++index) {
    if (const auto number = count(static_cast<Action>(index)); number > 0) {
      parts.push_back(fmt::format("{} {}", number, action_names.at(index)));
    }
  }
  return join(parts, ", ");
}

Error Report::to_error() const {
  Problems problems;
  if (interrupted) problems.add(Error{"interrupted"});
  if (failure) problems.add(*failure);
  for (const auto& change : changes) {
    if (!change.error) continue;
    auto error = *change.error;
    error.add_context(change.object.describe());
    if (!change.source.empty()) error.add_context(change.source);
    problems.add(error);
  }
  return problems.combined();
}

Report checked(Report report) {
  if (report.interrupted) throw Cancelled{};
  if (!report.ok()) throw Incomplete{std::move(report)};
  return report;
}

}  // namespace slipway::apply
