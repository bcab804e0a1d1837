#include "slipway/cli/kind/config/remarks.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"

namespace slipway::cli {

std::string Setting::text() const {
  const auto& value = node.value();
  return value.is_string() || value.is_null() ? text_at(value, {}) : to_json(value);
}

bool Setting::is_true() const {
  return is_one_of(to_lower(text()), {"true", "yes", "on", "y"});
}

std::vector<std::pair<std::string, Setting>> Setting::members() const {
  std::vector<std::pair<std::string, Setting>> all;
  for (const auto& each : members_at(node.value(), {})) all.emplace_back(each.key(), (*this)[each.key()]);
  return all;
}

std::vector<Setting> Setting::elements() const {
  std::vector<Setting> all;
  for (const auto& each : node.elements()) all.push_back({each, fmt::format("{}[{}]", path, all.size())});
  return all;
}

std::vector<std::pair<std::string, Setting>> Setting::flags() const {
  if (is_set() && !node.value().is_structured()) throw Error{"it is neither a mapping nor a list"};
  auto all = members();
  for (const auto& each : elements())
    all.emplace_back(each["name"].text(), Setting{each["value"].node, path + "." + each["name"].text()});
  return all;
}

void Remarks::note(const document::Location& place, std::string_view text) {
  auto line = fmt::format("{}: {}", place.to_string(), text);
  if (said_.insert(line).second) notes_.push_back(std::move(line));
}

void Remarks::has_no_effect(const Setting& setting, std::string_view reason) {
  note(setting.node.location(), fmt::format("{} has no effect here: {}", setting.path, reason));
}

void Remarks::refuse(const document::Location& place, std::string_view path, std::string_view reason,
                     std::string hint) {
  const auto error = document::error_at(place, fmt::format("{}: {}", path, reason), std::move(hint));
  if (said_.insert(error.message()).second) refusals_.add(error);
}

void Remarks::attempt(const Setting& setting, const std::function<void()>& work) try {
  work();
} catch (const Error& error) {
  refuse(setting, error.message(), error.hint());
}

std::vector<std::string> Remarks::conclude() const {
  refusals_.throw_if_any();
  return notes_;
}

}  // namespace slipway::cli
