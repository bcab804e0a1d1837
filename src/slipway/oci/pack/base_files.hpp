#pragma once

#include "slipway/base/progress.hpp"
#include "slipway/oci/image.hpp"
#include "slipway/oci/pack/host_program.hpp"

// What an image needs beneath a program of this machine: files, and settings in its configuration.
namespace slipway::oci {

/// What programs take for granted: their user's entry, /tmp, and authorities to trust.
archive::Tree essentials(const std::string& user, const std::string& group);

/// For an image without a base: the loader, and the shared libraries of those of `files` that are ELF. One
/// that is missing on this machine is a warning. Those under `bundled` are left out.
archive::Tree libraries_in_place(std::span<const Path> files, const Progress& progress,
                                 const Deadline& deadline, const Path& bundled = {});

struct LibrariesApart {
  archive::Tree files;
  /// What goes before the program in a command. Empty for a static program.
  std::vector<std::string> launcher;
};

/// For an image with a base, whose programs need the base's own libraries.
LibrariesApart libraries_apart(const Linkage& linkage);

/// The configuration that goes with `essentials`.
Json bare_configuration(const Platform& platform);

/// `setting` is "NAME=VALUE".
void set_variable(Json& configuration, const std::string& setting);

/// Where a base keeps a history, it must have an entry for each further layer.
void add_history(Json& configuration, std::size_t layers, std::string_view created_by);

}  // namespace slipway::oci
