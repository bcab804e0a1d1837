#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/document/edit/yaml_outline.hpp"

namespace slipway::document {

/// What becomes of one entry of a collection.
struct Step {
  const YamlEntry* entry = nullptr;  ///< Null adds one.
  const Json* wanted = nullptr;      ///< Null removes it.
  std::string_view name;             ///< Of an added member.
};

/// What each anchor reads as in the changed document.
using Anchors = std::map<std::string, const Json*>;

/// The steps that turn a mapping or list into another of its kind, in the order of the text.
std::vector<Step> plan_steps(const YamlNode& collection, const Json& wanted, const Anchors& anchors);

}  // namespace slipway::document
