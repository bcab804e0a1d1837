#pragma once

#include <optional>
#include <string>

#include "slipway/base/fs/files.hpp"

namespace slipway {

/// An environment variable. An empty one counts as unset.
std::optional<std::string> env(const std::string& name);

struct Account {
  std::string name;
  Path home;
};

/// The effective user's entry in the password database, which a user in a container may lack.
std::optional<Account> own_account();

/// `HOME`, else the user's entry in the password database. Throws `Error`.
Path home_directory();

/// What users stored: `SLIPWAY_STATE_DIR`, else `slipway` in XDG's state directory. Absolute.
Path state_directory();

/// What can be made again: `SLIPWAY_CACHE_DIR`, else `slipway` in XDG's cache directory. Absolute.
Path cache_directory();

/// The user's own settings: XDG's configuration directory.
Path configuration_directory();

/// The file that `SSL_CERT_FILE` names, if it exists.
std::optional<Path> chosen_authorities();

/// `PATH`, or what a shell takes in its absence.
std::string search_path();

/// The program that a shell would run for `name`, which may also be a path.
std::optional<Path> find_program(const std::string& name,
                                 const std::optional<std::string>& directories = env("PATH"));
/// As `find_program`, but also in the sbin directories, which an ordinary user's `PATH` may leave out.
std::optional<Path> find_system_program(const std::string& name);

/// This machine's architecture as Go and images name it: "amd64", "arm64".
std::string host_architecture();
/// The same as the kernel names it: "x86_64", "aarch64".
std::string host_machine();

}  // namespace slipway
