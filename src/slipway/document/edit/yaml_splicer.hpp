#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/document/source.hpp"

namespace slipway::document {

/// Makes a changed copy of a document in one pass from front to back. What it has passed stays as it is.
/// New text has LF for line breaks. An entry that shares its line with a dash counts as having its own.
class YamlSplicer {
 public:
  explicit YamlSplicer(const Source& source) : source_{source} {}

  void copy_to(std::size_t at);
  void skip_to(std::size_t at);
  void write(std::string_view text);

  void replace(std::size_t begin, std::size_t end, std::string_view text);
  /// Puts whole lines above the line of `at`.
  void insert_lines(std::size_t at, std::string_view lines);
  /// Removes from the line of `begin` to that of `end`.
  void remove_lines(std::size_t begin, std::size_t end);
  /// The same, but a comment after `end` stays.
  void remove_up_to_comment(std::size_t begin, std::size_t end);

  std::string finish();

 private:
  void copy_lines_above(std::size_t at);
  void append(std::string_view text);

  Source source_;
  std::string out_;
  std::size_t at_ = 0;
  bool spliced_ = false;              ///< Whether text was skipped or written since the last copy.
  bool dash_waits_ = false;           ///< Whether `out_` ends in a dash that the next line must follow.
  std::size_t owed_indentation_ = 0;  ///< Of the entry at `at_`, if that was taken from its dash.
  std::vector<std::size_t> seams_;    ///< Where in `out_` old lines follow a splice.
};

}  // namespace slipway::document
