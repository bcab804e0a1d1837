#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/document/json.hpp"

namespace slipway::document {

struct Location {
  std::string file;
  int line = 0;

  /// "FILE:LINE".
  std::string to_string() const;
};

/// An `Error` that reads "FILE:LINE: message".
Error error_at(const Location& location, std::string_view message, std::string hint = {});

/// The line of a value, and of each of its members or elements in their order. A member's is its key's.
struct Lines {
  int line = 0;
  std::vector<Lines> children;
};

/// A value in a document, with where it was written. It refers to the document and must not outlive it.
class Node {
 public:
  Node(const std::string& file, const Json& value, const Lines& lines)
      : file_{&file}, value_{&value}, lines_{&lines} {}

  const Json& value() const { return *value_; }
  Location location() const { return {*file_, lines_->line}; }

  bool has(std::string_view key) const;
  /// The member, or if there is none a null at this node's location.
  Node operator[](std::string_view key) const;
  /// The elements of a list; none for other values.
  std::vector<Node> elements() const;

 private:
  friend class Document;

  const std::string* file_;
  const Json* value_;
  const Lines* lines_;
};

/// A copy of a node that owns its content.
class Document {
 public:
  explicit Document(const Node& node) : file_{*node.file_}, value_(*node.value_), lines_{*node.lines_} {}

  Node root() const { return {file_, value_, lines_}; }

  /// Adds a member to a mapping that lacks it, as if it stood on the mapping's first line.
  void add(std::string_view key, Json scalar);

 private:
  std::string file_;
  Json value_;
  Lines lines_;
};

struct ReadOptions {
  /// Let the last of a repeated key's values win. Otherwise different values are an error.
  bool allow_duplicate_keys = false;
  /// Receives warnings.
  Progress progress;
  /// Receives each document's error, after which reading goes on. Without it the first is thrown.
  std::function<void(const Error&)> on_error;
  /// Counts what aliases expand to, so that several files can share the limit.
  std::size_t* alias_bytes = nullptr;
  /// Keep numbers and booleans, keys too, as the text that was written, as Go's YAML does for a string field.
  bool scalars_as_text = false;
};

/// Reads YAML documents, or a stream of JSON objects, to the values that kubectl would, and passes each
/// that is not empty to `visit`. `bytes` are UTF-8, or UTF-16 with a byte order mark; `file` names them in
/// messages. An `Error` from `visit` is treated like one from reading.
void read_documents(std::string bytes, const std::string& file, const ReadOptions& options,
                    const std::function<void(const Node&)>& visit);

/// The values of `read_documents`.
std::vector<Json> read_values(std::string bytes, const std::string& file, const ReadOptions& options = {});

}  // namespace slipway::document
