#include "slipway/document/unified_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "slipway/base/text.hpp"

namespace slipway::document {
namespace {

using LineList = std::vector<std::string_view>;

constexpr std::size_t context_lines = 3;
// The search takes memory by the square of the edits. Past this many, all is shown as replaced.
constexpr int most_edits = 3000;

struct Edit {
  char mark;  ///< ' ', '-' or '+'
  std::string_view line;
};

LineList lines_of(std::string_view text) {
  auto lines = split(text, '\n');
  if (!lines.empty()) lines.pop_back();
  return lines;
}

/// Myers' search for a shortest edit script. Diagonal k holds the points where x - y = k, x counting lines
/// of `before` and y lines of `after`.
class EditSearch {
 public:
  EditSearch(const LineList& before, const LineList& after) : before_{before}, after_{after} {}

  std::vector<Edit> run() {
    for (int edits = 0; edits <= most_edits; ++edits) {
      furthest_.emplace_back(edits + 1);
      for (int k = -edits; k <= edits; k += 2) {
        int x = start_of(edits, k);
        while (x < std::ssize(before_) && x - k < std::ssize(after_) && before_[x] == after_[x - k]) ++x;
        furthest_[edits][(k + edits) / 2] = x;
        if (x == std::ssize(before_) && x - k == std::ssize(after_)) return trace_back(edits, k);
      }
    }
    std::vector<Edit> script;
    for (const auto line : before_) script.push_back({'-', line});
    for (const auto line : after_) script.push_back({'+', line});
    return script;
  }

 private:
  int reach(int edits, int k) const { return furthest_[edits][(k + edits) / 2]; }

  bool came_by_insertion(int edits, int k) const {
    return k == -edits || (k != edits && reach(edits - 1, k - 1) < reach(edits - 1, k + 1));
  }

  int start_of(int edits, int k) const {
    if (edits == 0) return 0;
    return came_by_insertion(edits, k) ? reach(edits - 1, k + 1) : reach(edits - 1, k - 1) + 1;
  }

  std::vector<Edit> trace_back(int edits, int k) const {
    std::vector<Edit> script;
    for (;; --edits) {
      const int start = start_of(edits, k);
      for (int x = reach(edits, k); x > start; --x) script.push_back({' ', before_[x - 1]});
      if (edits == 0) break;
      const bool inserted = came_by_insertion(edits, k);
      script.push_back(inserted ? Edit{'+', after_[start - k - 1]} : Edit{'-', before_[start - 1]});
      k += inserted ? 1 : -1;
    }
    std::ranges::reverse(script);
    return script;
  }

  const LineList& before_;
  const LineList& after_;
  std::vector<std::vector<int>> furthest_;  ///< The largest x, by number of edits and diagonal.
};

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
  const auto before_lines = lines_of(before);
  const auto after_lines = lines_of(after);
  const auto script = EditSearch{before_lines, after_lines}.run();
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
