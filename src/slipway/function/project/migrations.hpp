#pragma once

#include "slipway/document/edit/yaml_editor.hpp"

namespace slipway::function {

/// The `specVersion` that is written.
constexpr std::string_view current_spec_version = "0.36.0";

/// Brings a func.yaml of any release of func to the current form, and its keys to their proper letter case.
/// One that needs neither is not touched. What is ill-formed stays for the reader to refuse.
void migrate(document::YamlEditor& file);

/// Whether the file is in a form from after the current one.
bool is_newer_than_known(std::string_view spec_version);

}  // namespace slipway::function
