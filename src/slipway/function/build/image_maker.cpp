#include "slipway/function/build/image_maker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "slipway/base/build_info.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/base_image.hpp"
#include "slipway/function/build/revision.hpp"
#include "slipway/oci/pack/base_files.hpp"

namespace slipway::function {
namespace {

constexpr std::size_t layers_at_once = 4;

/// An edit then leaves the bulk of a large project alone.
bool is_large(const Sources::Entry& entry) {
  return entry.size >= mebibyte;
}

Part part_of(const Sources& sources, const Sources::Filter& filter) {
  return {"files " + sources.fingerprint(filter), [&sources, filter] { return sources.tree(filter); }};
}

class ImageMaker {
 public:
  ImageMaker(const BuildContext& context, const Store& own_layers, const BuildOptions& options)
      : context_{context}, own_layers_{own_layers}, options_{options} {}

  MadeImages make() {
    const auto base = choose_base();
    const auto tie = base || runtime_->usual_base().empty() ? runtime_->tie_to_host()
                                                            : "its base is made of this machine's files";
    MadeImages made{.fell_back = !base && may_fall_back_ && !runtime_->usual_base().empty()};
    for (const auto& platform : choose_platforms(tie)) {
      const auto product = runtime_->build(platform, base.has_value());
      auto& image = made.images.emplace_back(base ? pull(*base, platform)
                                                  : StoredImage{.config = oci::bare_configuration(platform)});
      add_layers(image, product, base.has_value());
      configure(image.config, product, platform);
    }
    return made;
  }

 private:
  /// Nothing for one from this machine's files.
  std::optional<oci::Reference> choose_base() const {
    const auto& chosen = context_.function().build.base_image;
    const auto name = chosen.empty() ? runtime_->usual_base() : chosen;
    if (name.empty() || name == local_base_name) return std::nullopt;
    auto reference = oci::Reference::parse(name);
    try {
      runtime_->check_base(name, pull(reference, options_.platforms.front()).config);
      return reference;
    } catch (const BaseUnreachable& error) {
      if (!may_fall_back_) {
        throw Error{error.message(), hint_for(Cause::base_unreachable)};
      }
      options_.progress.notice(
          with_hint(fmt::format("{} cannot be reached, so the base is made of this machine's files", name),
                    Cause::base_unreachable));
      return std::nullopt;
    }
  }

  StoredImage pull(const oci::Reference& name, const oci::Platform& platform) const {
    return pull_base(name, platform, may_fall_back_, options_.base_access, options_.progress,
                     context_.deadline());
  }

  std::set<oci::Platform> choose_platforms(const std::string& tie) const {
    std::set platforms(options_.platforms.begin(), options_.platforms.end());
    const auto host = oci::Platform::host();
    if (!tie.empty() && platforms.size() > 1 && platforms.contains(host)) {
      options_.progress.warning(
          fmt::format("only the cluster's {} nodes can run this function, since {}", host.to_string(), tie));
      platforms = {host};
    }
    platforms.insert(options_.more_platforms.begin(), options_.more_platforms.end());
    for (const auto& platform : platforms) {
      if (tie.empty() || platform == host) continue;
      throw Error{fmt::format("the function cannot be built for {} on {}, since {}", platform.to_string(),
                              host.to_string(), tie),
                  "build it on a machine of that platform"};
    }
    return platforms;
  }

  void add_layers(StoredImage& image, const Product& product, bool on_pulled_base) const {
    std::vector<Part> parts;
    if (!on_pulled_base) {
      parts = runtime_->local_base();
      parts.insert(parts.begin(), groundwork());
    }
    parts.insert(parts.end(), product.dependencies.begin(), product.dependencies.end());
    const auto& files = product.files ? *product.files : context_.sources();
    files.require_self_contained();
    const auto first_own = static_cast<std::ptrdiff_t>(parts.size());
    parts.insert(parts.end(), {part_of(files, is_large), part_of(files, std::not_fn(is_large))});
    if (product.program) parts.push_back(*product.program);

    std::vector<std::optional<StoredLayer>> layers(parts.size());
    parallel_for(parts.size(), layers_at_once, [&](std::size_t index) {
      layers[index] = StoredLayer::make(parts[index].is_shared ? Store::shared() : own_layers_,
                                        fmt::format("{} {}", version(), parts[index].key), parts[index].files,
                                        options_.packing, context_.deadline());
    });
    image.own_layers = static_cast<std::size_t>(std::count_if(
        layers.begin() + first_own, layers.end(), [](const auto& each) { return each.has_value(); }));
    std::erase(layers, std::nullopt);
    for (const auto& layer : layers) image.layers.push_back(*layer);
    oci::add_history(image.config, layers.size(), "slipway func build");
  }

  void configure(Json& config, const Product& product, const oci::Platform& platform) const {
    for (const auto& member : platform.to_json()) set_at(config, {member.key()}, member.value());
    if (options_.timestamp) {
      set_at(config, {"created"}, Json(format_timestamp(std::chrono::system_clock::now())));
    }

    const auto& revision = revision_.get();
    for (const auto& setting : product.environment) oci::set_variable(config, setting);
    oci::set_variable(config, "LISTEN_ADDRESS=[::]:8080");
    if (!revision.version.empty()) oci::set_variable(config, "FUNC_VERSION=" + revision.version);
    if (!revision.commit.empty()) {
      set_at(config, {"config", "Labels", "org.opencontainers.image.revision"}, Json(revision.commit));
    }
    if (!product.middleware.empty()) {
      set_at(config, {"config", "Labels", "middleware-version"}, Json(product.middleware));
    }

    avoid_root(config);
    erase_at(config, {"config", "Entrypoint"});
    set_at(config, {"config", "Cmd"}, to_json_array(product.command));
    set_at(config, {"config", "WorkingDir"}, image_directory);
    set_at(config, {"config", "ExposedPorts", "8080/tcp"}, JsonObject{});
    set_at(config, {"config", "StopSignal"}, "SIGTERM");
  }

  const BuildContext& context_;
  const Store& own_layers_;
  const BuildOptions& options_;
  const bool may_fall_back_ = options_.local_base_will_do && context_.function().build.base_image.empty();
  const std::shared_future<Revision> revision_ =
      std::async(std::launch::async, Revision::of, context_.project(), context_.deadline());
  const std::unique_ptr<Runtime> runtime_ = language_of(context_.function()).make_runtime(context_);
};

}  // namespace

MadeImages make_images(const BuildContext& context, const Store& own_layers, const BuildOptions& options) {
  return ImageMaker{context, own_layers, options}.make();
}

bool avoid_root(Json& config) {
  if (parse_integer(cut(text_at(config, {"config", "User"}), ":").before).value_or(0) != 0) return false;
  set_at(config, {"config", "User"}, Json(fmt::format("{0}:{0}", function_user)));
  return true;
}

}  // namespace slipway::function
