#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/image/local.hpp"
#include "slipway/cli/kind/command.hpp"
#include "slipway/cluster/packing.hpp"

namespace slipway::cli {
namespace {

/// Those that are installed. Docker comes first unless kind's variable chooses.
std::vector<std::string> container_engines() {
  std::vector<std::string> engines{"docker", "podman"};
  if (const auto chosen = env("KIND_EXPERIMENTAL_PROVIDER")) engines = {*chosen};
  std::erase_if(engines, [](const std::string& each) { return !find_program(each); });
  return engines;
}

/// A project that builds with an engine must not test an older image that the store has under the same name.
bool engine_has_newer(const oci::NamedImage& stored, const std::string& image, const Deadline& deadline) {
  return std::ranges::any_of(container_engines(), [&](const std::string& engine) {
    const auto answer =
        parse_json_or_null(capture({.arguments = {engine, "image", "inspect", image}}, deadline).output);
    const auto found = items_at(answer, {});
    if (found.empty() || stored.id().ends_with(text_at(found.front(), {"Id"}))) return false;
    return parse_timestamp(text_at(found.front(), {"Created"})) > stored.time;
  });
}

/// What `docker save` or `podman save` has under that name.
oci::ArchivedImage saved_by_engine(const std::string& image, const Progress& progress,
                                   const Deadline& deadline) {
  std::string reasons;
  for (const auto& engine : container_engines()) {
    auto archive = make_pipe();
    const auto errors = make_memory_file("errors");
    Child saving{{.arguments = {engine, "save", image},
                  .descriptors = {{STDOUT_FILENO, archive.write.get()}, {STDERR_FILENO, errors.get()}}}};
    archive.write.close();
    try {
      return oci::read_image_archive(archive.read.get(), "the output of " + engine + " save",
                                     oci::Platform::host(), progress, deadline)
          .at(0);
    } catch (const Error& error) {
      archive.read.close();
      saving.wait(deadline);
      const auto said = quote_log(fmt::format("/proc/self/fd/{}", errors.get()), 1);
      reasons += fmt::format("\n{}: {}", engine, said.empty() ? error.message() : trim(said));
    }
  }
  throw Error{fmt::format("image: \"{}\" not present locally{}", image, reasons),
              "build it with slipway image build, or fetch it with: slipway image pull " + image};
}

/// `load docker-image`, and with `FromArchives` `load image-archive`.
template <bool FromArchives>
class KindLoadCommand : KindCommand {
 public:
  void add_to(Subcommand command) {
    add_common_flags(command);
    command.optional_arguments(FromArchives ? "FILE" : "IMAGE", words_,
                               FromArchives ? "What docker save wrote, or an OCI archive"
                                            : "Of Slipway's local store, or else of Docker or Podman");
    command.option(
        "--nodes", "A,B",
        [this](const std::string& list) {
          for (const auto each : split(list, ',')) nodes_.emplace_back(each);
        },
        "Nodes that need it; every node gets it");
  }

  int run(const Context& context) const {
    if (words_.empty()) {
      throw UsageError{FromArchives ? "a list of image archives is required"
                                    : "a list of image names is required"};
    }
    const auto cluster = get_cluster();
    const auto nodes = cluster.record().data_plane->nodes;
    for (const auto& each : nodes_) {
      if (std::ranges::count(nodes, each, &cluster::NodeRecord::name) == 0)
        throw cluster::no_such_node(each, nodes);
    }
    if (!nodes_.empty() && nodes_.size() < nodes.size())
      progress(context).notice("the nodes share their images, so every node gets these");
    const auto node = cluster.node();
    const Deadline deadline{std::chrono::hours{1}, context.interrupts.token()};
    for (const auto& image :
         FromArchives ? read_archives(context, deadline) : find_images(context, deadline)) {
      for (const auto& image_name : image.names) {
        const auto report = node.load(image, image_name, progress(context), deadline);
        tell(context, fmt::format("Image: \"{}\" with ID \"{}\" is present on all nodes: sent {} ({})",
                                  image_name.to_string(), image.image.config_blob->descriptor().digest,
                                  count_of(report.sent, "blob"), format_size(report.bytes_sent)));
      }
    }
    return 0;
  }

 private:
  std::vector<oci::ArchivedImage> read_archives(const Context& context, const Deadline& deadline) const {
    std::vector<oci::ArchivedImage> images;
    for (const auto& file : words_) {
      std::ranges::move(read_named_images(file, std::nullopt, progress(context), deadline),
                        std::back_inserter(images));
    }
    return images;
  }

  std::vector<oci::ArchivedImage> find_images(const Context& context, const Deadline& deadline) const {
    std::vector<oci::ArchivedImage> images;
    for (const auto& wanted : image_names_in(words_)) {
      auto stored = oci::Store{deadline}.find(wanted);
      if (stored && engine_has_newer(*stored, words_[images.size()], deadline)) stored.reset();
      if (stored) cluster::require_for_node(stored->image, stored->name.to_string());
      tell(context, fmt::format("Taking {} from {}", wanted.to_string(),
                                stored ? "Slipway's local store" : "the container engine"));
      images.push_back(stored ? oci::ArchivedImage{.image = stored->image}
                              : saved_by_engine(words_[images.size()], progress(context), deadline));
      images.back().names = {wanted};
    }
    return images;
  }

  std::vector<std::string> words_;
  std::vector<std::string> nodes_;
};

}  // namespace

void add_kind_load_commands(Subcommand kind) {
  const auto loading = kind.add("load", "Load images into a cluster");
  declare<KindLoadCommand<false>>(loading.add("docker-image", "Load images by their names"));
  declare<KindLoadCommand<true>>(loading.add("image-archive", "Load image archives"));
}

}  // namespace slipway::cli
