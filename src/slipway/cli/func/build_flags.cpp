#include "slipway/cli/func/build_flags.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/project/edits.hpp"

namespace slipway::cli {

using function::edits::set;

void BuildingCommand::add_build_flags() {
  add_path_flag();
  add_setting("-b,--builder", "host|pack|s2i", "build.builder",
              "All build on this machine; host also ignores buildpacks");
  add_setting("--base-image", "REF|local", "build.baseImage",
              "What to build on; local is made of this machine's files");
  const auto take_registry = [this](const std::string& text) {
    if (flags().was_given("--image") && !flags().was_given("--registry")) return;
    registry_ = text;
    // func.yaml's image would beat it.
    if (flags().was_given("--registry")) edits.push_back(set("image", ""));
    // That of a cluster which this command runs under may be gone by the next.
    (env("SLIPWAY_REGISTRY") == text ? unsaved_edits : edits).push_back(set("registry", Json(text)));
  };
  const auto take_image = [this](const std::string& text) {
    if (flags().was_given("--registry") && !flags().was_given("--image")) return;
    edits.push_back(set("image", Json(image_ = text)));
  };
  flags().option("-r,--registry", "HOST/PATH", take_registry,
                 "The image becomes HOST/PATH/NAME:latest (default: the cluster's own)");
  flags().option("-i,--image", "REF", take_image, "The image's whole name");
  add_refused_flag("--builder-image", "builder images",
                   "leave it out; for another base there is --base-image");
}

void BuildingCommand::add_image_flags() {
  const auto take_platforms = [this](const std::string& text) {
    for (const auto name : split(text, ',')) publishing.more_platforms.push_back(oci::Platform::parse(name));
  };
  const auto take_insecure = [this](const std::string& text) { publishing.insecure = parse_switch(text); };
  flags().flag(
      "-u,--push", [this](const std::string& text) { push = parse_switch(text); },
      "Push the image (deploy does by default)");
  flags().option("--platform", "OS/ARCH,...", take_platforms, "Build for these too, beside the cluster's");
  flags().flag("--build-timestamp", publishing.timestamp, "Put the time into the image");
  flags().flag("--registry-insecure", take_insecure,
               "Accept any certificate, and plain HTTP, from this registry");
  flags().option("--registry-authfile", "FILE", auth_file_, "Look for credentials here before Docker's");
  flags().option("--username", "NAME", credentials_.username, "For the registry");
  flags().option("--password", "TEXT", credentials_.password,
                 "For the registry; FUNC_PASSWORD keeps it off the command line");
  flags().option("--token", "TEXT", credentials_.bearer_token, "For the registry, in place of those two");
}

void BuildingCommand::add_build_mode_flag() {
  using enum function::PublishOptions::When;
  const auto take = [this](const std::string& text) {
    publishing.build = to_lower(text) == "auto" ? if_changed : parse_switch(text) ? always : never;
  };
  flags().flag("--build", take, "=auto (default: if something changed), =true or =false");
}

void BuildingCommand::add_env_flag() {
  const auto take = [this](const std::string& text) {
    const bool removes = text.ends_with('-') && !contains(text, "=");
    edits.push_back(removes ? function::edits::remove_variable(text.substr(0, text.size() - 1))
                            : function::edits::set_variable(parse_assignment(text)));
  };
  flags().command().option("-e,--env", "KEY=VALUE|KEY-", take, "Set or remove a variable; repeatable");
}

void BuildingCommand::add_refused_flag(const std::string& names, const std::string& feature,
                                       const std::string& hint) {
  flags().option(
      names, "",
      [feature, hint](const std::string&) { throw Error{"Slipway does not support " + feature, hint}; }, "");
  flags().command().hide(names);
}

function::PublishOptions BuildingCommand::publish_options() const {
  if (flags().was_given("--image") && flags().was_given("--registry") && !image_.empty() &&
      !image_.starts_with(registry_)) {
    throw UsageError{"--image names its own registry", "leave out --registry or --image"};
  }
  if (credentials_.username.empty() != credentials_.password.empty()) {
    throw UsageError{"--username and --password go together"};
  }
  if (!credentials_.username.empty() && !credentials_.bearer_token.empty()) {
    throw UsageError{"--token stands in place of --username and --password"};
  }
  if (!auth_file_.empty() && !path_exists(auth_file_)) {
    throw UsageError{"--registry-authfile: there is no file " + auth_file_};
  }

  auto options = publishing;
  options.default_registry = settings().registry;
  options.progress = progress();
  options.default_is_insecure = settings().registry_insecure;
  options.access.credential_files = {auth_file_.empty() ? function::UserSettings::directory() / "auth.json"
                                                        : Path{auth_file_}};
  if (!(credentials_.username + credentials_.bearer_token).empty()) options.access.credentials = credentials_;
  return options;
}

}  // namespace slipway::cli
