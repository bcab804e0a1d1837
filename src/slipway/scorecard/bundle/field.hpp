#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::scorecard {

/// A value of a document, as Go's decoders see it when they fill a struct: a member's name matches in any
/// letter case, a number or a boolean may stand for a string, and null is absent. Lookups never throw.
class Field {
 public:
  explicit Field(document::Node node) : node_{node} {}

  Field operator[](std::string_view name) const;
  /// A key of a map, which matches exactly.
  Field at_key(std::string_view key) const { return Field{node_[key]}; }

  const Json& value() const { return node_.value(); }
  document::Location location() const { return node_.location(); }

  bool is_absent() const { return value().is_null(); }
  bool is_true() const { return flag_at(value(), {}); }
  std::string text() const;
  std::vector<Field> elements() const;
  std::vector<std::string> texts() const;
  StringMap text_map() const;

 private:
  document::Node node_;
};

/// The tools that read bundles stop after a file's first document. Nothing if it has none. Throws `Error`.
std::optional<document::Document> read_first_document(std::string bytes, const std::string& file);

}  // namespace slipway::scorecard
