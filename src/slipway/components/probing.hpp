#pragma once

#include "slipway/components/store.hpp"

namespace slipway::components {

/// What a program prints for `--help`, on either stream, remembered for as long as the file stays the same.
std::string help_of_file(const Path& path, const Deadline& deadline);

/// As `ask_version`, remembered for as long as the file and the host's libraries stay the same: the API
/// server takes a third of a second to answer.
Version version_of_file(const Program& program, const Path& path, const Deadline& deadline,
                        const Path& libraries = {});

/// A distribution's program comes with only those libraries that the host lacked then. They may not do once
/// the cache is on another machine, or a package is removed.
bool finds_its_libraries(const Program& program, const Component& component);

}  // namespace slipway::components
