#pragma once

#include <map>
#include <string_view>

namespace slipway::function {

/// The content of the repository's `templates` directory, by path: "go/http/go.mod".
const std::map<std::string_view, std::string_view>& built_in_files();

}  // namespace slipway::function
