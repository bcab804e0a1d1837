#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "slipway/document/edit/yaml_outline.hpp"

namespace slipway::document {

/// Writes new content the way that a document is written. Lines end in LF.
class YamlLayout {
 public:
  enum class Place { document, member, element };

  YamlLayout(const Source& source, const YamlNode& root);

  /// All that follows the colon or dash of an entry that begins in `column`, up to the last line's break.
  /// `style` is a wish for a string.
  std::string block(const Json& value, Place place, std::size_t column, ScalarStyle style = {}) const;
  /// The lines of a member, or of an element, which has no use for `name`.
  std::string block_entry(std::string_view name, const Json& value, Place place, std::size_t column) const;

  /// Text that fits in a flow collection. Only JSON takes more lines than one,
  /// and only if `indentation` is not 0.
  std::string flow(const Json& value, ScalarStyle style = {}, std::size_t indentation = 0) const;
  std::string flow_entry(std::string_view name, const Json& value, Place place,
                         std::size_t indentation) const;

  std::string key(std::string_view name, bool in_flow, ScalarStyle style = {}) const;

 private:
  void learn(const Source& source, const YamlNode& node);
  std::string block_entries(const Json& collection, std::size_t column) const;

  bool json_;
  std::optional<std::size_t> mapping_indent_;
  std::optional<std::size_t> dash_indent_;
};

/// Whether `value` is a mapping or list that is not empty.
bool has_entries(const Json& value);

}  // namespace slipway::document
