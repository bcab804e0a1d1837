#include "slipway/base/text/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

namespace slipway {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    auto diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const auto best = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\v\f";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (Cut piece{.after = text, .found = !text.empty()}; piece.found;) {
    piece = cut(piece.after, {&separator, 1});
    pieces.push_back(piece.before);
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

Cut cut(std::string_view text, std::string_view separator) {
  const auto position = text.find(separator);
  if (position == std::string_view::npos) return {text, {}, false};
  return {text.substr(0, position), text.substr(position + separator.size()), true};
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_size(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const auto* unit : {"B", "KiB", "MiB"}) {
    if (size < 1024) return fmt::format("{:.{}g} {}", size, size < 999 ? 3 : 4, unit);
    size /= 1024;
  }
  return fmt::format("{:.4g} GiB", size);
}

std::string quote_last_lines(std::string_view text, std::size_t count) {
  const auto lines = split(trim(text), '\n');
  std::string quoted;
  for (const auto line : std::span{lines}.last(std::min(count, lines.size()))) {
    quoted +=
        fmt::format("{}  {}", quoted.empty() ? "" : "\n", line.substr(0, line.find_last_not_of('\r') + 1));
  }
  return quoted;
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t longest_word = 256;
  if (word.size() > longest_word || std::ranges::find(candidates, word) != candidates.end()) {
    return std::nullopt;
  }
  std::optional<std::string> best;
  std::size_t best_distance = std::min<std::size_t>(word.size() / 3, 2) + 1;
  for (const auto& candidate : candidates) {
    const auto distance = edit_distance(to_lower(word), to_lower(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace slipway
