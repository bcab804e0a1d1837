#pragma once

#include <span>
#include <string>

#include "slipway/oci/image.hpp"

namespace slipway::scorecard {

/// One image in place of operator-sdk's three: the `slipway` program, which also answers to the names of the
/// programs that a test's pod runs. An empty `program` is looked for. Throws `Error`.
oci::Image make_helper_image(const Path& program, oci::Packing packing, const Deadline& deadline);

/// Whether the program was started under one of those names.
bool is_helper_name(const Path& name);

/// Does what these words ask for, which are just those that a test's pod uses, and gives `print` the output:
///
///   scorecard-test NAME    tar xvzf FILE -C DIRECTORY    tar cf - DIRECTORY    sh -c "sleep SECONDS"
///
/// Throws `Error`.
void run_helper(std::span<const std::string> words, const ByteSink& print);

}  // namespace slipway::scorecard
