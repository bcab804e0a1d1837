#pragma once

#include <map>
#include <optional>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

namespace slipway::oci {

/// What an ELF program or library needs from this machine in order to run.
struct Linkage {
  /// As images name it: "amd64".
  std::string architecture;
  /// The dynamic loader's path. Empty for a static program, and for a library.
  Path loader;
  /// Every shared library that it loads at start, indirect ones too, by the name that it is asked for.
  std::map<std::string, Path> libraries;
};

/// Nothing if the file is not ELF. The libraries are those that `ldd` finds, so one that is opened by name at
/// run time is missed. Throws `Error` if a library is not on this machine.
std::optional<Linkage> read_linkage(const Path& file, const Deadline& deadline);

}  // namespace slipway::oci
