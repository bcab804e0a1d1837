#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace slipway::document {

/// Text to edit, seen as lines that end in LF, CRLF or CR. Positions count bytes.
struct Source {
  std::string_view text;
  std::string_view newline = "\n";  ///< What new lines end in.

  std::string_view between(std::size_t begin, std::size_t end) const {
    return text.substr(begin, end - begin);
  }

  std::size_t line_start(std::size_t at) const;
  /// Where the line's break begins.
  std::size_t line_end(std::size_t at) const;
  std::size_t next_line(std::size_t at) const;
  /// From `at` to the end of its line.
  std::string_view rest(std::size_t at) const { return between(at, line_end(at)); }

  std::size_t column(std::size_t at) const { return at - line_start(at); }
  /// The number of spaces that the line begins with.
  std::size_t indentation(std::size_t at) const;
  /// Whether only blanks come before `at` on its line.
  bool starts_line(std::size_t at) const;
  bool comment_follows(std::size_t at) const;
};

/// Moves lines from one column to another, and ends each in LF.
std::string reindented(std::string_view lines, std::size_t from, std::size_t to);

}  // namespace slipway::document
