#pragma once

#include <string>
#include <vector>

#include "slipway/document/source.hpp"
#include "slipway/document/write/yaml_writer.hpp"

// Where and how each part of a document is written. Positions count bytes.
namespace slipway::document {

struct YamlEntry;

struct YamlNode {
  enum class Form { scalar, alias, block, flow };

  Form form = Form::scalar;
  bool cramped =
      false;  ///< A mapping that cannot be spliced: `[key: value]`, `{key: }` or a key without a colon.
  Json value;
  std::size_t begin = 0;
  std::size_t content = 0;   ///< After the anchor and tag.
  std::size_t head_end = 0;  ///< After all but the lines of a block scalar or block collection.
  std::size_t end = 0;
  std::string anchor;  ///< Its own, or the one that an alias names.
  std::string tag;
  ScalarStyle style = ScalarStyle::plain;
  std::vector<YamlEntry> entries;
};

/// A member of a mapping, an element of a list, or a whole document.
struct YamlEntry {
  std::size_t begin = 0;
  std::size_t indicator_end = 0;  ///< After the colon or dash.
  std::size_t end = 0;            ///< After the comma, if one follows.
  std::string name;
  bool merges = false;  ///< Whether the key is `<<`.
  YamlNode key;
  YamlNode node;
};

/// `text` is one document that has been read without an error, except that an alias may lack its anchor.
YamlEntry outline(std::string_view text);

/// What `<<` makes of a value. Null if that is no mapping or list of mappings.
Json merged_members(const Json& value);

/// The start of the comment lines right above an entry, or else its `begin`. The comments at the head of the
/// document belong to no entry.
std::size_t top_of(const Source& source, const YamlNode& parent, const YamlEntry& entry);

/// The start of the line after an entry and after the comments that are indented below it.
std::size_t bottom_of(const Source& source, const YamlEntry& entry);

}  // namespace slipway::document
