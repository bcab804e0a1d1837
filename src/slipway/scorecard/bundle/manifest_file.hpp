#pragma once

#include "slipway/scorecard/bundle/field.hpp"

// How OLM's tools read one file, where that is not how kubectl does.
namespace slipway::scorecard {

constexpr std::string_view csv_kind = "ClusterServiceVersion";
constexpr std::string_view crd_kind = "CustomResourceDefinition";

/// A file's first document. Nothing if it has only comments. Throws an `Error` with the file and line.
std::optional<document::Document> read_manifest(const std::string& bytes, const std::string& file);

/// Those tools read even JSON as YAML 1.1, which lacks some of its escapes. Throws an `Error` with the line.
void require_old_yaml(std::string text, const std::string& file);

/// Whether they would stop at an empty document above `first`, which was read from these bytes.
bool follows_empty_document(const Field& first, std::string bytes);

/// False for one with several slashes. They then take the object to have no kind.
bool is_api_version(std::string_view text);

}  // namespace slipway::scorecard
