#pragma once

#include "slipway/function/build/runtimes/go_modules.hpp"

// The generated module cannot use a project's vendor directory, which lacks func-go. So a module that was
// edited there is replaced by a whole copy with those edits, and one that cannot be downloaded by what is
// there.
namespace slipway::function {

/// Makes the copies in `place`, and returns them by module path. `go` names the program. Throws `Error`.
std::map<std::string, Path> copy_edited_modules(const BuildContext& context, const std::string& go,
                                                const GoModules& modules, const Path& place);

}  // namespace slipway::function
