#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/image/local.hpp"
#include "slipway/cli/push_log.hpp"
#include "slipway/cluster/packing.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/oci/image_archive.hpp"
#include "slipway/oci/registry/push.hpp"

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

  void note_stored(const Reference& name, const oci::Image& image, Console& console) {
    log_.note_stored(name, image.digest(), console);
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
    command.argument(
        "FILE", file_,
        "What docker save wrote, an OCI archive, - for standard input, or an image of the local store");
    delivery_.add_to(command, "The cluster to load it into", "A name to use in place of the archive's own");
    command.flag("--local", is_local_, "Load it into the local store");
    command.example("docker save app:dev | slipway image load - --cluster dev");
  }

  int run(const Context& context) {
    if (is_local_ && delivery_.choice.is_named()) throw UsageError{"--local cannot go with --cluster"};
    const auto deadline = delivery_.deadline(context);
    const auto progress = context.console.progress();
    if (is_local_) {
      for (const auto& each : read_named_images(file_, delivery_.tag(), progress, deadline)) {
        oci::Store{deadline}.add(each.image, each.names);
        for (const auto& name : each.names) delivery_.note_stored(name, each.image, context.console);
      }
      return delivery_.finish(context.console);
    }
    const auto target = delivery_.choice.get();
    const auto node = target.node();
    if (auto stored = find_stored(deadline)) {
      stored->name = delivery_.tag().value_or(stored->name);
      delivery_.note(target, stored->name, load_stored(*stored, node, progress, deadline), context.console);
      return delivery_.finish(context.console);
    }
    for (const auto& image : read_named_images(file_, delivery_.tag(), progress, deadline)) {
      for (const auto& name : image.names) {
        delivery_.note(target, name, node.load(image, name, progress, deadline), context.console);
      }
    }
    return delivery_.finish(context.console);
  }

 private:
  std::optional<oci::NamedImage> find_stored(const Deadline& deadline) const {
    if (path_exists(file_) && !std::filesystem::is_directory(file_)) return std::nullopt;
    Reference name;
    try {
      name = Reference::parse(file_);
    } catch (const Error&) {
      return std::nullopt;
    }
    return oci::Store{deadline}.find(name);
  }

  bool is_local_ = false;
  std::string file_;
  Delivery delivery_;
};

class PackCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("PROGRAM", program_, "A path, or a program on PATH");
    delivery_.add_to(command, "Load it into this cluster, and do not push it", "The image's name");
    command.flag("--push", pushes_, "Push it, also inside slipway run");
    command.flag("--local", is_local_, "Only keep it in the local store");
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
    const auto deadline = delivery_.deadline(context);
    if (node) {
      delivery_.note(target, *tag, cluster::pack_and_deliver(options_, base_, *tag, node, deadline),
                     context.console);
    } else {
      store_and_push(*tag, context.console, deadline);
    }
    return delivery_.finish(context.console);
  }

 private:
  /// A name such as "app:dev" is of a repository that only Docker's own staff can push to.
  void store_and_push(const Reference& tag, Console& console, const Deadline& deadline) {
    const auto image = cluster::pack_for(std::nullopt, options_, base_, deadline);
    const bool stays = is_local_ || (!pushes_ && tag.name().starts_with("docker.io/library/"));
    // The name would outlast the cluster whose registry it means, and no later image would replace it.
    if (stays || (tag.digest.empty() && !cluster::is_in_a_cluster(tag)))
      oci::Store{deadline}.add(image, {&tag, 1});
    if (stays) return delivery_.note_stored(tag, image, console);
    delivery_.note(std::nullopt, tag, oci::push(image, tag, options_.progress, deadline), console);
  }

  /// Nothing for the store or a push. Inside a run, an image goes to its node, unless it is for a registry on
  /// this machine.
  std::optional<cluster::Cluster> choose_target(const Reference& tag, Console& console) const {
    const auto& choice = delivery_.choice;
    if (pushes_ && choice.is_named()) throw UsageError{"--push cannot go with --cluster"};
    if (is_local_ && (pushes_ || choice.is_named()))
      throw UsageError{"--local cannot go with --push or --cluster"};
    if (is_local_) return std::nullopt;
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
  bool is_local_ = false;
  std::optional<Reference> base_;
  oci::PackOptions options_;
  Delivery delivery_;
};

/// What `list` and `remove` share: whose images they are about, and how those are told.
class Inspection {
 public:
  void add_to(Subcommand command) {
    cluster_.add_flag_to(command, "The cluster whose node has the images");
    command.flag("--local", is_local_, "Use the local store, even inside slipway run");
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, json_);
  }

  Deadline deadline(const Context& context) const { return Deadline{timeout_, context.interrupts.token()}; }

  /// Nothing for the local store.
  std::optional<cluster::NodeAccess> node() const {
    if (is_local_ && cluster_.is_named()) throw UsageError{"--local cannot go with --cluster"};
    const auto chosen = is_local_ ? std::nullopt : cluster_.find();
    return chosen ? std::optional{chosen->node()} : std::nullopt;
  }
  bool wants_json() const { return json_; }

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
  bool is_local_ = false;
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
    const auto node = inspection_.node();
    if (!node) {
      list_stored(inspection_.wants_json(), inspection_.deadline(context), context.console);
      return 0;
    }
    const auto images = node->list_images(inspection_.deadline(context));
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
    command.flag("--force", force_,
                 "Remove a name even if a pod or a workload uses it; ignore one that the local store lacks");
    command.usage("REF...");
    command.example("slipway image remove app:dev --cluster dev");
  }

  int run(const Context& context) const {
    const auto names = image_names_in(texts_);
    const auto node = inspection_.node();
    if (!node) return remove_stored(names, context);
    const auto images = node->remove_images(names, force_, inspection_.deadline(context));
    if (inspection_.print_json(images, context.console)) return 0;
    for (const auto& image : images) context.console.print(image.name.to_string() + " removed\n");
    return 0;
  }

 private:
  int remove_stored(std::vector<Reference> names, const Context& context) const {
    const oci::Store store{inspection_.deadline(context)};
    std::erase_if(names, [&](const Reference& name) { return force_ && !store.find(name); });
    store.remove(names);
    JsonArray entries;
    for (const auto& name : names) {
      entries.emplace_back(JsonObject{{"name", name.to_string()}});
      if (!inspection_.wants_json()) context.console.print(name.to_string() + " removed\n");
    }
    if (inspection_.wants_json()) context.console.print_json(JsonObject{{"images", entries}});
    return 0;
  }

  std::vector<std::string> texts_;
  bool force_ = false;
  Inspection inspection_;
};

}  // namespace

void add_image_commands(Subcommand root) {
  const auto group = root.add("image", "Make images and bring them into a cluster, without Docker");
  add_image_build_command(group);
  declare<LoadCommand>(group.add("load", "Load an image archive into a cluster's node"));
  declare<PackCommand>(group.add("pack", "Make an image of a program, and push it or load it into a node"));
  declare<ListCommand>(group.add("list", "List the images of the local store, or of a cluster's node"));
  declare<RemoveCommand>(group.add("remove", "Remove images from the local store, or from a cluster's node"));
  add_image_store_commands(group);
}

}  // namespace slipway::cli
