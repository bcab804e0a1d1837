#include "slipway/document/read/document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/document/read/parsers.hpp"

namespace slipway::document {
namespace {

using Visitor = std::function<void(const Node&)>;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

void require_text(std::string_view text, const std::string& file) {
  const auto valid = std::min(valid_utf8_prefix(text), text.find('\0'));
  if (valid == text.size()) return;
  const auto line = std::ranges::count(text.substr(0, valid), '\n') + 1;
  throw error_at({file, static_cast<int>(line)}, "this is not UTF-8 text", "save the file as UTF-8");
}

/// Feeds one file to the parsers, keeping one document's error from hiding the next one's.
class FileReader {
 public:
  FileReader(const std::string& file, const ReadOptions& options, const Visitor& visit)
      : file_{file}, options_{options}, visit_{visit} {}

  void read(std::string bytes) {
    guarded([&] {
      const auto text = decode(std::move(bytes));
      require_text(text, file_);
      if (trim(text).starts_with('{') && is_json_stream(text)) {
        TreeBuilder builder{file_, options_, alias_bytes_};
        parse_json_stream(text, builder, [&](const Tree& tree) { deliver(tree); });
      } else {
        read_yaml(text);
      }
    });
  }

 private:
  std::string decode(std::string bytes) const {
    try {
      return decode_text(std::move(bytes));
    } catch (Error& error) {
      error.add_context(file_);
      throw;
    }
  }

  /// Like kubectl, cuts at every line that starts with "---" before any YAML is parsed.
  void read_yaml(std::string_view text) {
    const auto* start = text.begin();
    int start_line = 1;
    int number = 0;
    for (auto rest = text; !rest.empty();) {
      const auto* line_start = rest.begin();
      auto line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(line.size());
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
      ++number;

      if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());  // joined by cat
      if (!line.starts_with("---")) continue;
      read_yaml_piece({start, line_start}, start_line);
      guarded([&] { require_bare_separator(line, number); });
      start = rest.begin();
      start_line = number + 1;
    }
    read_yaml_piece({start, text.end()}, start_line);
  }

  void require_bare_separator(std::string_view line, int number) const {
    const auto after = trim(line.substr(3));
    if (after.empty() || after.starts_with('#')) return;
    throw error_at({file_, number}, "only a comment may follow the document separator \"---\"",
                   "move the rest to the next line");
  }

  void read_yaml_piece(std::string_view piece, int first_line) {
    if (piece.empty()) return;
    guarded([&] {
      TreeBuilder builder{file_, options_, alias_bytes_};
      parse_yaml(piece, first_line, builder, [&](const Tree& tree) { deliver(tree); });
    });
  }

  void deliver(const Tree& tree) {
    if (!tree.value.is_null()) guarded([&] { visit_(Node{file_, tree.value, tree.lines}); });
  }

  void guarded(const std::function<void()>& work) const {
    if (!options_.on_error) return work();
    try {
      work();
    } catch (const Error& error) {
      options_.on_error(error);
    }
  }

  const std::string& file_;
  const ReadOptions& options_;
  const Visitor& visit_;
  std::size_t own_alias_bytes_ = 0;
  std::size_t& alias_bytes_ = options_.alias_bytes != nullptr ? *options_.alias_bytes : own_alias_bytes_;
};

}  // namespace

std::string Location::to_string() const {
  return fmt::format("{}:{}", file, line);
}

Error error_at(const Location& location, std::string_view message, std::string hint) {
  return Error{fmt::format("{}: {}", location.to_string(), message), std::move(hint)};
}

bool Node::has(std::string_view key) const {
  return find_at(*value_, {key}) != nullptr;
}

Node Node::operator[](std::string_view key) const {
  const auto& members = members_at(*value_, {});
  const auto* member = members.find(key);
  if (member == members.end()) return {*file_, value_at(*value_, {key}), *lines_};
  return {*file_, member->value(), lines_->children[member - members.begin()]};
}

std::vector<Node> Node::elements() const {
  std::vector<Node> nodes;
  for (const auto& item : items_at(*value_, {})) {
    nodes.emplace_back(*file_, item, lines_->children[nodes.size()]);
  }
  return nodes;
}

void Document::add(std::string_view key, Json scalar) {
  if (value_.as_object().emplace(key, std::move(scalar)).second) {
    lines_.children.push_back({.line = lines_.line});
  }
}

void read_documents(std::string bytes, const std::string& file, const ReadOptions& options,
                    const Visitor& visit) {
  FileReader{file, options, visit}.read(std::move(bytes));
}

std::vector<Json> read_values(std::string bytes, const std::string& file, const ReadOptions& options) {
  std::vector<Json> values;
  read_documents(std::move(bytes), file, options, [&](const Node& node) { values.push_back(node.value()); });
  return values;
}

}  // namespace slipway::document
