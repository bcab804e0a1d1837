#pragma once

#include <string>

#include "slipway/document/edit/yaml_editor.hpp"

// The operations behind `YamlEditor`. Each returns a document's new text, which the caller must check.
namespace slipway::document {

std::string with_value(const Source& source, const Json& wanted);

/// The value that a move leads to. Throws an `Error` if the paths do not fit `value`.
Json after_move(Json value, const YamlPath& from, const YamlPath& to);
/// For paths that `after_move` accepts.
std::string with_move(const Source& source, const Json& value, const YamlPath& from, const YamlPath& to);

}  // namespace slipway::document
