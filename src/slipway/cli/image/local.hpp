#pragma once

#include <string>
#include <vector>

#include "slipway/cli/commands.hpp"
#include "slipway/cli/push_log.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/oci/image_archive.hpp"
#include "slipway/oci/store.hpp"

// The local store, as commands use it.
namespace slipway::cli {

/// Throws `UsageError` for none, and for one that is malformed.
std::vector<oci::Reference> image_names_in(const std::vector<std::string>& words);

/// Compresses the layers that are plain.
oci::PushReport push_stored(const oci::NamedImage& stored, const Progress& progress,
                            const Deadline& deadline);

/// Throws `Error` if the image is for another platform.
oci::PushReport load_stored(const oci::NamedImage& stored, const cluster::NodeAccess& node,
                            const Progress& progress, const Deadline& deadline);

/// Reads an archive from a file, or with "-" from standard input.
std::vector<oci::ArchivedImage> read_named_images(const std::string& file,
                                                  const std::optional<oci::Reference>& tag,
                                                  const Progress& progress, const Deadline& deadline);

void list_stored(bool json, const Deadline& deadline, Console& console);

// The commands that work on the store alone.
void add_image_build_command(Subcommand group);
void add_image_store_commands(Subcommand group);

}  // namespace slipway::cli
