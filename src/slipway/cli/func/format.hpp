#pragma once

#include "slipway/cli/framework/console.hpp"
#include "slipway/function/deploy/deployer.hpp"

// func's output, which scripts read. A format is one of `func_formats`.
namespace slipway::cli {

const std::vector<std::string>& func_formats();

/// As "json" or "yaml".
void print_data(Console& console, const Json& data, std::string_view format);

void print_functions(Console& console, const std::vector<function::Summary>& functions,
                     std::string_view format);

/// Only JSON and YAML show what the image's labels say.
void print_description(Console& console, const function::Description& description,
                       const StringMap& image_labels, std::string_view format);

}  // namespace slipway::cli
