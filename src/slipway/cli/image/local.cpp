#include "slipway/cli/image/local.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cluster/packing.hpp"
#include "slipway/oci/dockerfile/build.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/registry/push.hpp"

namespace slipway::cli {
namespace {

class ImagePushCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("REF", words_, "An image of the local store");
    command.usage("REF...");
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, log_.json);
    command.example("slipway image push ghcr.io/team/app:1.0");
  }

  int run(const Context& context) {
    const Deadline deadline{timeout_, context.interrupts.token()};
    std::vector<oci::NamedImage> images;
    for (const auto& name : image_names_in(words_)) images.push_back(oci::Store{deadline}.get(name));
    for (const auto& each : images) {
      log_.note("pushed", each.name, push_stored(each, context.console.progress(), deadline),
                context.console);
    }
    return log_.finish(context.console);
  }

 private:
  std::vector<std::string> words_;
  Duration timeout_ = std::chrono::hours{1};
  PushLog log_;
};

class ImagePullCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("REF", words_, "An image of a registry");
    command.usage("REF...");
    command.option(
        "--platform", "OS/ARCH", [this](const std::string& text) { platform_ = oci::Platform::parse(text); },
        "Which of its images (default: this machine's)");
    add_timeout_flag(command, timeout_, "all of it");
  }

  int run(const Context& context) const {
    const Deadline deadline{timeout_, context.interrupts.token()};
    for (auto name : image_names_in(words_)) {
      const auto image = oci::pull(name, platform_, context.console.progress(), deadline);
      if (!name.tag.empty()) name.digest.clear();
      oci::Store{deadline}.add(image, {&name, 1});
      context.console.print(name.to_string() + "\n");
    }
    return 0;
  }

 private:
  std::vector<std::string> words_;
  oci::Platform platform_ = oci::Platform::host();
  Duration timeout_ = std::chrono::hours{1};
};

class ImageSaveCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("REF", words_, "An image of the local store");
    command.usage("REF...");
    command.option(
        "-o,--output", "FILE", [this](const std::string& file) { file_ = not_empty(file); },
        "Where to write (default: standard output)");
    command.example("slipway image save app:dev -o app.tar");
  }

  int run(const Context& context) const {
    const auto names = image_names_in(words_);
    if (file_ == "-" && isatty(STDOUT_FILENO) == 1)
      throw UsageError{"an archive is not for a terminal", "add -o FILE, or redirect the output"};
    const Deadline deadline{context.interrupts.token()};
    std::vector<oci::NamedImage> images;
    for (const auto& name : names) images.push_back(oci::Store{deadline}.get(name));
    const auto write = [&](int fd) {
      oci::write_image_archive(images, [&](std::string_view bytes) { write_all(fd, bytes); }, deadline);
    };
    if (is_one_of(file_, {"-", "/dev/stdout"})) {
      write(STDOUT_FILENO);
    } else if (path_exists(file_) && !std::filesystem::is_regular_file(file_)) {
      write(open_file(file_, O_WRONLY).get());
    } else {
      write_file_durably(file_, write);
    }
    return 0;
  }

 private:
  std::vector<std::string> words_;
  std::string file_ = "-";
};

class ImageTagCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("SOURCE", source_, "An image of the local store");
    command.argument("NAME", name_, "Its further name");
  }

  int run(const Context& context) const {
    const auto names = image_names_in({source_, name_});
    const oci::Store store{Deadline{context.interrupts.token()}};
    store.add(store.get(names[0]).image, {&names[1], 1});
    return 0;
  }

 private:
  std::string source_;
  std::string name_;
};

}  // namespace

std::vector<oci::Reference> image_names_in(const std::vector<std::string>& words) {
  if (words.empty()) throw UsageError{"no image was named", "give one, such as app:dev"};
  std::vector<oci::Reference> names;
  check_usage([&] { std::ranges::transform(words, std::back_inserter(names), oci::Reference::parse); });
  return names;
}

oci::PushReport push_stored(const oci::NamedImage& stored, const Progress& progress,
                            const Deadline& deadline) {
  auto image = stored.image;
  const auto is_plain = [](const oci::Layer& layer) {
    return layer.blob->descriptor().digest == layer.diff_id;
  };
  if (std::ranges::any_of(image.layers, is_plain)) {
    progress.status("compressing " + stored.name.to_string());
    for (auto& layer : image.layers) layer = oci::compressed(layer, deadline);
    image = oci::Image::assemble(image.config_blob, image.layers, deadline);
  }
  return oci::push(image, stored.name, progress, deadline);
}

oci::PushReport load_stored(const oci::NamedImage& stored, const cluster::NodeAccess& node,
                            const Progress& progress, const Deadline& deadline) {
  cluster::require_for_node(stored.image, stored.name.to_string());
  return node.load({.image = stored.image}, stored.name, progress, deadline);
}

std::vector<oci::ArchivedImage> read_named_images(const std::string& file,
                                                  const std::optional<oci::Reference>& tag,
                                                  const Progress& progress, const Deadline& deadline) {
  if (file != "-" && std::filesystem::is_directory(file)) {
    throw Error{file + " is a directory",
                "for an OCI layout, write: tar -c -C DIRECTORY . | slipway image load - ..."};
  }
  const auto opened = file == "-" ? Fd{} : open_file(file, O_RDONLY | O_NONBLOCK);
  const auto name = opened ? file : "standard input";
  return oci::with_names(oci::read_image_archive(opened ? opened.get() : STDIN_FILENO, name,
                                                 oci::Platform::host(), progress, deadline),
                         name, tag);
}

void list_stored(bool json, const Deadline& deadline, Console& console) {
  JsonArray entries;
  std::vector<std::vector<std::string>> rows{{"NAME", "DIGEST", "SIZE", "PLATFORM"}};
  for (const auto& each : oci::Store{deadline}.list()) {
    const auto platform = each.image.platform().to_string();
    entries.emplace_back(JsonObject{{"name", each.name.to_string()},
                                    {"digest", each.image.digest()},
                                    {"size", each.size()},
                                    {"platform", platform}});
    rows.push_back({each.name.to_string(), std::string{cut(each.image.digest(), ":").after.substr(0, 12)},
                    format_size(each.size()), platform});
  }
  json ? console.print_json(JsonObject{{"images", entries}}) : console.print_table(rows);
}

void add_image_store_commands(Subcommand group) {
  declare<ImagePullCommand>(group.add("pull", "Copy images from their registries into the local store"));
  declare<ImagePushCommand>(group.add("push", "Push images of the local store to their registries"));
  declare<ImageSaveCommand>(group.add("save", "Write images of the local store into an archive"));
  declare<ImageTagCommand>(group.add("tag", "Give an image of the local store another name"));
  group.add("prune", "Empty the layer cache of image build").action([](const Context& context) {
    oci::clear_build_cache(context.console.progress(), Deadline{context.interrupts.token()});
    return 0;
  });
}

}  // namespace slipway::cli
