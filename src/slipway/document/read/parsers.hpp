#pragma once

#include <functional>
#include <string_view>

#include "slipway/document/read/tree_builder.hpp"

// The two syntaxes behind `read_documents`. Each throws an `Error` with the file and line.
namespace slipway::document {

using TreeVisitor = std::function<void(const Tree&)>;

void parse_yaml(std::string_view text, int first_line, TreeBuilder& builder, const TreeVisitor& visit);

/// Whether text that starts with "{" is meant as JSON: its first value is, and no YAML follows that.
bool is_json_stream(std::string_view text);
void parse_json_stream(std::string_view text, TreeBuilder& builder, const TreeVisitor& visit);

}  // namespace slipway::document
