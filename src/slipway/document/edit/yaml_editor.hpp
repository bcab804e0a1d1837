#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "slipway/document/edit/yaml_file.hpp"
#include "slipway/document/json.hpp"

namespace slipway::document {

/// Keys and list positions.
using YamlPath = std::vector<std::variant<std::string, std::size_t>>;

/// Changes a file of one YAML document, and keeps the comments, order and spelling of all that stays.
/// An operation that cannot be done throws an `Error` and leaves the editor as it was.
class YamlEditor {
 public:
  /// Throws an `Error` with the file and line.
  YamlEditor(std::string bytes, std::string file);

  /// As `read_documents` reads it. Null for an empty file.
  const Json& value() const { return value_; }

  /// Makes the document read as `wanted`, changing only the text of what differs.
  void assign(const Json& wanted);

  /// Moves or renames a mapping's member with its text and comments, and makes missing parent mappings.
  /// `to` must not exist. A rename within one mapping stays in place.
  void move(const YamlPath& from, const YamlPath& to);

  /// In the original's encoding.
  std::string bytes() const;

 private:
  void change(const Json& wanted, const std::function<std::string(const Source&)>& edit);

  std::string name_;
  YamlFile file_;
  Json value_;
};

}  // namespace slipway::document
