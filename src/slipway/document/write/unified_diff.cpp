#include "slipway/document/write/unified_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "slipway/base/text/text.hpp"
#include "slipway/document/edit_script.hpp"

namespace slipway::document {
namespace {

using LineList = std::vector<std::string_view>;

constexpr std::size_t context_lines = 3;

struct Edit {
  char mark;  ///< ' ', '-' or '+'
  std::string_view line;
};

LineList lines_of(std::string_view text) {
  auto lines = split(text, '\n');
  if (!lines.empty()) lines.pop_back();
  return lines;
}

std::vector<Edit> edits_between(const LineList& before, const LineList& after) {
  const auto same = [&](std::size_t x, std::size_t y) { return before[x] == after[y]; };
  std::vector<Edit> script;
  auto old_line = before.begin();
  auto new_line = after.begin();
  for (const char mark : edit_script(before.size(), after.size(), same)) {
    script.push_back({mark, mark == '+' ? *new_line : *old_line});
    if (mark != '+') ++old_line;
    if (mark != '-') ++new_line;
  }
  return script;
}

/// Marks the edits that are changes or lie near one.
std::vector<bool> shown_edits(const std::vector<Edit>& script) {
  std::vector<bool> shown(script.size());
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (script[i].mark == ' ') continue;
    const auto end = std::min(script.size(), i + context_lines + 1);
    for (auto near = i - std::min(i, context_lines); near < end; ++near) shown[near] = true;
  }
  return shown;
}

std::string format_range(std::size_t lines_above, std::size_t count) {
  return fmt::format("{},{}", lines_above + (count > 0 ? 1 : 0), count);
}

}  // namespace

std::string unified_diff(std::string_view before, std::string_view after) {
  const auto script = edits_between(lines_of(before), lines_of(after));
  const auto shown = shown_edits(script);

  std::string out;
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  for (std::size_t i = 0; i < script.size(); ++i, ++old_line, ++new_line) {
    if (!shown[i]) continue;
    const auto old_start = old_line;
    const auto new_start = new_line;
    std::string hunk;
    for (; i < script.size() && shown[i]; ++i) {
      hunk += fmt::format("{}{}\n", script[i].mark, script[i].line);
      if (script[i].mark != '+') ++old_line;
      if (script[i].mark != '-') ++new_line;
    }
    out += fmt::format("@@ -{} +{} @@\n{}", format_range(old_start, old_line - old_start),
                       format_range(new_start, new_line - new_start), hunk);
  }
  return out;
}

}  // namespace slipway::document
