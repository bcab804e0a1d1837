#include "slipway/oci/pack/pack.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/pack/added_links.hpp"
#include "slipway/oci/pack/base_files.hpp"

namespace slipway::oci {
namespace {

using archive::Tree;

constexpr std::size_t layers_at_once = 4;

void check_settings(const PackOptions& options) {
  const auto ids = split(options.user, ':');
  const auto is_id = [](std::string_view id) {
    const auto number = parse_integer(id).value_or(-1);
    return number >= 0 && number <= INT32_MAX;
  };
  if (ids.empty() || ids.size() > 2 || !std::ranges::all_of(ids, is_id)) {
    throw Error{fmt::format("\"{}\" is not a user's number", options.user),
                "write it like 1000 or 1000:1000"};
  }
  for (const auto& setting : options.environment) {
    if (const auto parts = cut(setting, "="); !parts.found || parts.before.empty()) {
      throw Error{fmt::format("\"{}\" is not a variable and its value", setting), "write it like NAME=VALUE"};
    }
  }
}

Linkage linkage_of_program(const PackOptions& options, const Deadline& deadline) {
  const auto name = options.program.string();
  const auto linkage = read_linkage(options.program, deadline);
  if (!find_program(absolute(options.program))) {
    throw Error{name + " is not executable", "run: chmod +x " + name};
  }
  if (!linkage) {
    if (options.base && FileSlice::open(options.program).head(2) == "#!") return {host_architecture()};
    throw Error{name + " is not a Linux program", hint_for(Cause::not_a_program)};
  }
  if (linkage->architecture.empty()) throw Error{name + " is for a processor that Slipway does not know"};
  if (!linkage->loader.empty() && linkage->architecture != host_architecture()) {
    throw Error{fmt::format("{} is for {}, and needs shared libraries that this machine cannot provide", name,
                            linkage->architecture),
                "link it statically"};
  }
  return *linkage;
}

class Packer {
 public:
  Packer(const PackOptions& options, const Deadline& deadline) : options_{options}, deadline_{deadline} {}

  Image pack() {
    const auto additions = own_files();
    std::vector<Tree> own;
    for (const auto& [source, destination] : additions) own.emplace_back().add_from_host(destination, source);
    // All of this machine's files have been found before the base's registry is asked.
    options_.base ? build_on(options_.base(platform_)) : stand_alone(own);
    trees_.insert(trees_.end(), own.begin(), own.end());
    std::erase_if(trees_, [](const Tree& tree) { return tree.empty(); });

    const auto inherited = layers_.size();
    layers_.resize(inherited + trees_.size());
    options_.progress.status("packing " + options_.program.string());
    parallel_for(trees_.size(), layers_at_once, [&](std::size_t index) {
      layers_[inherited + index] = make_layer(trees_[index], options_.packing, deadline_);
    });
    require_working_links(additions, layers_, deadline_);
    configure();
    return Image::assemble(config_, layers_);
  }

 private:
  /// The additions at their full destinations, and last the program.
  std::vector<PackOptions::Addition> own_files() const {
    auto additions = options_.additions;
    for (auto& [source, destination] : additions) {
      if (!destination.has_filename() && !is_directory(source)) destination /= source.filename();
      if ((destination.lexically_normal() / "").string().starts_with(entrypoint_.back() + "/")) {
        throw Error{fmt::format("nothing can be added at {}, since the program is {}", destination.string(),
                                entrypoint_.back()),
                    "choose another destination, or rename the program"};
      }
    }
    additions.push_back({options_.program, entrypoint_.back()});
    return additions;
  }

  void stand_alone(const std::vector<Tree>& own) {
    std::vector<Path> files;
    for (const auto& tree : own) std::ranges::copy(tree.host_files(), std::back_inserter(files));
    trees_ = {essentials(user_, group_), libraries_in_place(files, options_.progress, deadline_)};
    config_ = bare_configuration(platform_);
    set_at(config_, {"history"}, JsonArray{});  // without one, buildah caches no step on this base
  }

  void build_on(const Image& base) {
    config_ = base.config;
    set_at(config_, {"os"}, Json(platform_.os));  // a base of data alone may state no platform
    set_at(config_, {"architecture"}, Json(platform_.architecture));
    layers_ = base.layers;
    auto [libraries, launcher] = libraries_apart(linkage_);
    trees_.push_back(std::move(libraries));
    entrypoint_.insert(entrypoint_.begin(), launcher.begin(), launcher.end());
  }

  void configure() {
    for (const auto& setting : options_.environment) set_variable(config_, setting);
    set_at(config_, {"config", "Entrypoint"}, to_json_array(entrypoint_));
    set_at(config_, {"config", "Cmd"}, to_json_array(options_.arguments));
    set_at(config_, {"config", "User"}, Json(user_ + ":" + group_));
    add_history(config_, trees_.size(), "slipway image pack");
  }

  const PackOptions& options_;
  const Deadline& deadline_;
  const Linkage linkage_ = linkage_of_program(options_, deadline_);
  const Platform platform_{.architecture = linkage_.architecture};
  const std::string user_{split(options_.user, ':').front()};
  const std::string group_{split(options_.user, ':').back()};

  std::vector<std::string> entrypoint_{"/" / options_.program.filename()};
  std::vector<Tree> trees_;
  std::vector<Layer> layers_;
  Json config_;
};

}  // namespace

Image pack(const PackOptions& options, const Deadline& deadline) {
  check_settings(options);
  return Packer{options, deadline}.pack();
}

}  // namespace slipway::oci
