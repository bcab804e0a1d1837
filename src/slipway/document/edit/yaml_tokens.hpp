#pragma once

#include <yaml.h>

#include <string>
#include <string_view>
#include <vector>

#include "slipway/document/write/yaml_writer.hpp"

namespace slipway::document {

/// One of libyaml's tokens. Positions count bytes.
struct YamlToken {
  yaml_token_type_t type = YAML_NO_TOKEN;
  std::size_t begin = 0;
  std::size_t head_end = 0;  ///< Before `end` only in a block scalar, where it follows the `|-` or the like.
  std::size_t end = 0;       ///< A block scalar ends before the break of its last line.
  std::string text;          ///< A scalar's content, a whole tag, or the name in an anchor or alias.
  ScalarStyle style = ScalarStyle::plain;
};

/// Whether `text` is a JSON object or array with something in it. `{}` alone is as likely to be YAML.
bool is_json(std::string_view text);

/// The tokens of YAML or JSON, of which the last ends the stream. Throws `Error`.
std::vector<YamlToken> scan_yaml(std::string_view text);

}  // namespace slipway::document
