#pragma once

#include <functional>
#include <string>

#include "slipway/document/read/document.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

/// One object of the input, checked as far as that is possible without a server.
struct Manifest {
  /// The namespace is as written. The name is empty for an object with `generateName`.
  kube::ObjectRef ref;
  std::string api_version;
  /// The object as JSON text, which takes a fraction of a tree's memory.
  std::string body;

  document::Location location;
  int api_version_line = 0;
  int kind_line = 0;
  int namespace_line = 0;
};

/// Calls `visit` with a document, or with each of its items if it is a List.
void for_each_object(const document::Node& root, const std::function<void(const document::Node&)>& visit);

/// Throws an `Error` at the offending key's line.
Manifest read_manifest(const document::Node& object, const Progress& progress);

}  // namespace slipway::apply
