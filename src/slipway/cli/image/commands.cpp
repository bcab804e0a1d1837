#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/push_log.hpp"
#include "slipway/cluster/packing.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/oci/image_archive.hpp"

namespace slipway::cli {
namespace {

using oci::Reference;

/// What `load` and `pack` share: where an image goes, and how the result is told.
class Delivery {
 public:
  void add_to(Subcommand command, const std::string& cluster_help, const std::string& tag_help) {
    choice.add_flag_to(command, cluster_help);
    command.option(
        "-t,--tag", "REF", [this](const std::string& text) { tag_ = Reference::parse(text); }, tag_help);
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, log_.json);
  }

  const std::optional<Reference>& tag() const { return tag_; }
  Deadline deadline(const Context& context) const { return Deadline{timeout_, context.interrupts.token()}; }

  void note(const std::optional<cluster::Cluster>& target, const Reference& name,
            const oci::PushReport& report, Console& console) {
    log_.note(target ? "loaded into " + target->name() : "pushed", name, report, console);
  }

  int finish(Console& console) const { return log_.finish(console); }

  ClusterChoice choice;

 private:
  std::optional<Reference> tag_;
  Duration timeout_ = std::chrono::hours{1};
  PushLog log_;
};

class LoadCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("FILE", file_, "What docker save wrote, or an OCI archive; - is standard input");
    delivery_.add_to(command, "The cluster to load it into", "A name to use in place of the archive's own");
    command.example("docker save app:dev | slipway image load - --cluster dev");
  }

  int run(const Context& context) {
    const auto target = delivery_.choice.get();
    const auto node = target.node();
    const auto deadline = delivery_.deadline(context);
    const auto progress = context.console.progress();
    for (const auto& image : read_named_images(progress, deadline)) {
      for (const auto& name : image.names) {
        delivery_.note(target, name, node.load(image, name, progress, deadline), context.console);
      }
    }
    return delivery_.finish(context.console);
  }

 private:
  std::vector<oci::ArchivedImage> read_named_images(const Progress& progress,
                                                    const Deadline& deadline) const {
    if (file_ != "-" && std::filesystem::is_directory(file_)) {
      throw Error{file_ + " is a directory",
                  "for an OCI layout, write: tar -c -C DIRECTORY . | slipway image load - ..."};
    }
    const auto file = file_ == "-" ? Fd{} : open_file(file_, O_RDONLY | O_NONBLOCK);
    const auto name = file ? file_ : "standard input";
    auto images = oci::read_image_archive(file ? file.get() : STDIN_FILENO, name, oci::Platform::host(),
                                          progress, deadline);
    return oci::with_names(std::move(images), name, delivery_.tag());
  }

  std::string file_;
  Delivery delivery_;
};

class PackCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("PROGRAM", program_, "A path, or a program on PATH");
    delivery_.add_to(command, "Load it into this cluster, and do not push it", "The image's name");
    command.flag("--push", pushes_, "Push it, also inside slipway run");
    command.option(
        "--base", "REF", [this](const std::string& text) { base_ = Reference::parse(text); },
        "An image to build on");
    command.option(
        "--add", "SRC:DST", [this](const std::string& text) { add(text); },
        "A file or directory to put in; repeatable");
    command.option("--user", "UID[:GID]", options_.user, "Who runs it (default 65532)");
    command.option(
        "--env", "NAME=VALUE", [this](const std::string& text) { options_.environment.push_back(text); },
        "A variable; repeatable");
    command.trailing_command(options_.arguments);
    command.usage("PROGRAM [-- ARGUMENT...]");
    command.example("slipway image pack bin/manager --tag controller:latest --cluster dev -- --leader-elect");
  }

  int run(const Context& context) {
    const auto& tag = delivery_.tag();
    if (!tag) throw UsageError{"the image has no name", "give it one with --tag REF"};
    const auto target = choose_target(*tag, context.console);
    const auto node = target ? std::optional{target->node()} : std::nullopt;
    options_.program = path_exists(program_) && !std::filesystem::is_directory(program_)
                           ? Path{program_}
                           : find_program(program_).value_or(program_);
    options_.progress = context.console.progress();
    const auto report = cluster::pack_and_deliver(options_, base_, *tag, node, delivery_.deadline(context));
    delivery_.note(target, *tag, report, context.console);
    return delivery_.finish(context.console);
  }

 private:
  /// Nothing for a push. Inside a run, an image goes to its node, unless it is for a registry on this
  /// machine.
  std::optional<cluster::Cluster> choose_target(const Reference& tag, Console& console) const {
    const auto& choice = delivery_.choice;
    if (pushes_ && choice.is_named()) throw UsageError{"--push cannot go with --cluster"};
    if (choice.is_named()) return choice.get();
    const auto address = cut(tag.registry, ":");
    auto target =
        pushes_ || (address.found && net::is_loopback(address.before)) ? std::nullopt : choice.find();
    if (!target || !target->has_node()) return std::nullopt;
    if (tag.registry != "docker.io") {
      console.progress().notice(
          fmt::format("the image is loaded, and not pushed to {}; for that, add --push", tag.registry));
    }
    return target;
  }

  /// The source may hold colons of its own.
  void add(const std::string& text) {
    const auto colon = text.rfind(":/");
    if (colon == std::string::npos || colon == 0) {
      throw Error{fmt::format("\"{}\" is not a source and an absolute destination", text),
                  "write it like config.yaml:/etc/app/config.yaml"};
    }
    options_.additions.push_back({text.substr(0, colon), text.substr(colon + 1)});
  }

  std::string program_;
  bool pushes_ = false;
  std::optional<Reference> base_;
  oci::PackOptions options_;
  Delivery delivery_;
};

/// What `list` and `remove` share: whose images they are about, and how those are told.
class Inspection {
 public:
  void add_to(Subcommand command) {
    cluster_.add_flag_to(command, "The cluster whose node has the images");
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, json_);
  }

  Deadline deadline(const Context& context) const { return Deadline{timeout_, context.interrupts.token()}; }

  cluster::NodeAccess node() const { return cluster_.get().node(); }

  /// Returns false if text is wanted instead.
  bool print_json(const std::vector<cluster::NodeImage>& images, Console& console) const {
    if (!json_) return false;
    JsonArray entries;
    for (const auto& image : images) entries.emplace_back(image.to_json());
    console.print_json(JsonObject{{"images", entries}});
    return true;
  }

 private:
  ClusterChoice cluster_;
  Duration timeout_ = std::chrono::minutes{5};
  bool json_ = false;
};

class ListCommand {
 public:
  void add_to(Subcommand command) {
    inspection_.add_to(command);
    command.example("slipway image list --cluster dev");
  }

  int run(const Context& context) const {
    const auto images = inspection_.node().list_images(inspection_.deadline(context));
    if (inspection_.print_json(images, context.console)) return 0;
    std::vector<std::vector<std::string>> rows{{"NAME", "DIGEST", "SIZE", "USED BY"}};
    for (const auto& image : images) {
      rows.push_back({image.name.to_string(), std::string{cut(image.digests.at(0), ":").after.substr(0, 12)},
                      format_size(image.size), image.describe_users()});
    }
    context.console.print_table(rows);
    return 0;
  }

 private:
  Inspection inspection_;
};

class RemoveCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("REF", texts_, "An image's name, with a tag or a digest");
    inspection_.add_to(command);
    command.flag("--force", force_, "Take a name away even if a pod or a workload uses it");
    command.usage("REF...");
    command.example("slipway image remove app:dev --cluster dev");
  }

  int run(const Context& context) const {
    if (texts_.empty())
      throw UsageError{"no image was named", "write: slipway image remove REF... --cluster NAME"};
    std::vector<Reference> names;
    check_usage([&] { std::ranges::transform(texts_, std::back_inserter(names), Reference::parse); });
    const auto images = inspection_.node().remove_images(names, force_, inspection_.deadline(context));
    if (inspection_.print_json(images, context.console)) return 0;
    for (const auto& image : images) context.console.print(image.name.to_string() + " removed\n");
    return 0;
  }

 private:
  std::vector<std::string> texts_;
  bool force_ = false;
  Inspection inspection_;
};

}  // namespace

void add_image_commands(Subcommand root) {
  const auto group = root.add("image", "Make images and bring them into a cluster, without Docker");
  declare<LoadCommand>(group.add("load", "Load an image archive into a cluster's node"));
  declare<PackCommand>(group.add("pack", "Make an image of a program, and push it or load it into a node"));
  declare<ListCommand>(group.add("list", "List the images of a cluster's node, and what uses them"));
  declare<RemoveCommand>(group.add("remove", "Remove images from a cluster's node"));
}

}  // namespace slipway::cli
