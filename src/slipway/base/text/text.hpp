#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace slipway {

/// Without ASCII white space at either end.
std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones too. Empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);

/// The text before and after the first `separator`; all is `before` if there is none.
struct Cut {
  std::string_view before;
  std::string_view after;
  bool found;
};
Cut cut(std::string_view text, std::string_view separator);

bool contains(std::string_view text, std::string_view part);
/// Whether `text` is not empty, and has no other characters than these.
bool consists_of(std::string_view text, std::string_view characters);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);
std::string to_lower(std::string_view text);

/// The whole of `text` as a decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// "1 object", "2 objects".
std::string count_of(std::size_t count, std::string_view noun);

/// "512 B", "1.5 MiB".
std::string format_size(std::uint64_t bytes);

/// The last `count` lines of `text`, each indented by two spaces, to quote in an error.
std::string quote_last_lines(std::string_view text, std::size_t count);

/// The candidate that `word` is most likely a misspelling of, if any is near.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace slipway
