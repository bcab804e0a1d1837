#include "slipway/oci/dockerfile/build.hpp"

#include <unistd.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/image/local.hpp"

namespace slipway::cli {
namespace {

class ImageBuildCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("DIR", context_, "The directory that the build copies from");
    command.option(
        "-t,--tag", "REF", [this](const std::string& text) { tags_.push_back(oci::Reference::parse(text)); },
        "The image's name; repeatable");
    command.option(
        "-f,--file", "FILE", [this](const std::string& file) { options_.file = not_empty(file); },
        "The Dockerfile, or - for standard input (default DIR/Dockerfile)");
    command.option(
        "--build-arg", "NAME[=VALUE]",
        [this](const std::string& text) { options_.arguments.push_back(not_empty(text)); },
        "A value for an ARG; repeatable");
    command.option("--target", "STAGE", options_.target, "The stage to build (default: the last)");
    command.option(
        "--platform", "OS/ARCH", [this](const std::string& text) { choose_platform(text); },
        "What to build for (default: this machine)");
    choice_.add_flag_to(command, "Also load it into this cluster");
    command.flag("--push", pushes_, "Also push it");
    command.flag("-q,--quiet", is_quiet_, "Show the build's output only if it fails");
    add_flags_for_buildah(command);
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, log_.json);
    command.example("slipway image build -t controller:latest --cluster dev .");
  }

  int run(const Context& context) {
    if (tags_.empty()) throw UsageError{"the image has no name", "give it one with --tag REF"};
    auto target = choice_.find();
    if (target && !choice_.is_named() && !target->has_node()) target.reset();
    const auto node = target ? std::optional{target->node()} : std::nullopt;
    const Deadline deadline{timeout_, context.interrupts.token()};
    const oci::Store store{deadline};
    const auto image = build(store, context.console, deadline);
    store.add(image, tags_);
    for (const auto& tag : tags_) {
      if (pushes_)
        log_.note("pushed", tag, push_stored({tag, image}, options_.progress, deadline), context.console);
      if (node && (choice_.is_named() || image.platform().runs_on_host())) {
        log_.note("loaded into " + target->name(), tag,
                  load_stored({tag, image}, *node, options_.progress, deadline), context.console);
      } else if (!pushes_) {
        log_.note_stored(tag, image.digest(), context.console);
      }
    }
    return log_.finish(context.console);
  }

 private:
  void add_flags_for_buildah(Subcommand command) {
    const auto pass_on = [&](const std::string& name, const char* value, const char* help) {
      command.option(
          name, value,
          [this, name](const std::string& text) { options_.more_flags.push_back(name + "=" + text); }, help);
    };
    pass_on("--label", "NAME=VALUE", "A label for the image; repeatable");
    pass_on("--secret", "id=ID,src=FILE", "For RUN --mount=type=secret; repeatable");
    pass_on("--ssh", "default|ID=FILE", "For RUN --mount=type=ssh; repeatable");
    pass_on("--build-context", "NAME=DIR", "A further directory to copy from; repeatable");
    pass_on("--add-host", "HOST:ADDRESS", "A line for /etc/hosts; repeatable");
    const auto switch_on = [&](const char* name, const char* buildahs, const char* help) {
      command.flag(
          name,
          [this, buildahs](const std::string& text) {
            if (parse_switch(text)) options_.more_flags.emplace_back(buildahs);
          },
          help);
    };
    switch_on("--no-cache", "--no-cache", "Run every step again");
    switch_on("--pull", "--pull-always", "Take every base from its registry");
  }

  void choose_platform(const std::string& text) {
    if (contains(text, ",")) throw Error{"one image is built at a time", "give one platform"};
    options_.platform = oci::Platform::parse(text);
  }

  oci::Image build(const oci::Store& store, Console& console, const Deadline& deadline) {
    std::optional<TempDir> scratch;
    if (options_.file == "-") {
      options_.file = scratch.emplace().path() / "Dockerfile";
      write_file(options_.file, read_all(STDIN_FILENO, 16 * mebibyte, deadline));
    }
    options_.context = context_;
    options_.progress = console.progress();
    if (!is_quiet_) {
      options_.on_line = [&console](std::string_view line) {
        console.tell(line);
        console.progress().status("building");
      };
    }
    return oci::build_dockerfile(options_, store, deadline);
  }

  std::string context_;
  std::vector<oci::Reference> tags_;
  oci::BuildOptions options_;
  ClusterChoice choice_;
  bool pushes_ = false;
  bool is_quiet_ = false;
  Duration timeout_ = std::chrono::hours{6};
  PushLog log_;
};

}  // namespace

void add_image_build_command(Subcommand group) {
  declare<ImageBuildCommand>(group.add("build", "Build an image from a Dockerfile, into the local store"));
}

}  // namespace slipway::cli
