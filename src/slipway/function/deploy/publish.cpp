#include "slipway/function/deploy/publish.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/dockerfile.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/project/edits.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/address.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/registry/push.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;
using When = PublishOptions::When;

std::string host_of(const oci::Reference& name) {
  return net::Url::parse("http://" + name.registry).host;
}

oci::Reference name_in(const std::string& registry, const Function& function) {
  return oci::Reference::parse(registry + (registry.ends_with('/') ? "" : "/") + function.name);
}

class Publisher {
 public:
  Publisher(const Project& project, const ClusterFeatures& cluster, const PublishOptions& options,
            const Deadline& deadline)
      : project_{project}, cluster_{cluster}, options_{options}, deadline_{deadline} {}

  Published publish() const {
    const bool is_pinned = name_ && !name_->digest.empty();
    if (is_pinned && options_.build == When::always) {
      throw Error{fmt::format("{} has a digest, so nothing can be built under that name", function_.image),
                  "name the image by a tag"};
    }
    if (is_pinned) {
      options_.progress.notice(
          with_hint("the image has a digest, so nothing is built", Cause::image_is_pinned));
      return {function_.image};
    }
    tell_if_no_longer_insecure();
    const bool has_dockerfile = find_dockerfile(project_).has_value();
    const bool is_prebuilt = find_language(function_.runtime) == nullptr && !has_dockerfile &&
                             !(function_.image + function_.deployed.image).empty();
    if (options_.build == When::never || (is_prebuilt && options_.build == When::if_changed)) {
      return without_building();
    }

    if (!has_dockerfile) language_of(function_);
    if (!name_ && options_.push) {
      throw Error{"there is no registry for the image", hint_for(Cause::no_registry)};
    }
    return deliver(build(project_, build_options(), deadline_));
  }

  Published deliver(const Build& built) const {
    if (!name_) return {fmt::format("{}@{}", function_.name, built.digest()), built.time, false};
    if (options_.push && (built.is_new || !is_pushed(built))) {
      const auto report = built.images.size() == 1
                              ? oci::push(built.images.front(), *name_, options_.progress, deadline_, access_)
                              : oci::push_index(built.images, *name_, options_.progress, deadline_, access_);
      if (report.sent > 0) {
        options_.progress.step(
            fmt::format("pushed {} to {}", format_size(report.bytes_sent), name_->to_string()));
      }
    }
    return {name_->at(built.digest()).to_string(), built.time, options_.push, built};
  }

 private:
  BuildOptions build_options() const {
    BuildOptions build{
        .more_platforms = options_.more_platforms,
        .local_base_will_do = cluster_.is_slipways_node(),
        .is_for_node_alone = options_.is_for_node_alone,
        .timestamp = options_.timestamp,
        .only_if_changed = options_.build == When::if_changed,
        .packing = !name_ || net::is_loopback(host_of(*name_)) ? oci::Packing::plain : oci::Packing::gzip,
        .name = name_ ? name_->to_string() : "",
        .progress = options_.progress};
    if (!cluster_.platforms.empty()) build.platforms = cluster_.platforms;
    if (const auto& base = function_.build.base_image; !base.empty()) {
      build.base_access = access_to(oci::Reference::parse(base));
    }
    return build;
  }

  /// A password, or leave to be insecure, that was given for the image's registry holds for no other.
  oci::Access access_to(const oci::Reference& image) const {
    oci::Access access{.credential_files = options_.access.credential_files};
    const bool is_the_images = name_ && image.registry == name_->registry;
    if (is_the_images) access = options_.access;
    access.insecure =
        is_the_images && options_.insecure ? *options_.insecure : is_saved_as_insecure(image.registry);
    const auto is_within = [&](std::string_view range) { return net::is_in_range(host_of(image), range); };
    access.plain_http =
        access.insecure ||
        std::ranges::any_of(std::array{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"}, is_within);
    return access;
  }

  bool is_saved_as_insecure(const std::string& registry) const {
    const auto& saved = project_.insecure_registry();
    if (saved == registry) return true;
    return (options_.default_is_insecure || saved == "") && !options_.default_registry.empty() &&
           name_in(options_.default_registry, function_).registry == registry;
  }

  void tell_if_no_longer_insecure() const {
    const bool was_saved = project_.insecure_registry() || options_.default_is_insecure;
    if (!was_saved || !name_ || options_.insecure || access_.insecure) return;
    if (cluster_.registry && cluster_.registry->host == name_->registry) return;
    options_.progress.notice(
        with_hint("registryInsecure was not saved for " + name_->registry, Cause::insecure_elsewhere));
  }

  Published without_building() const {
    const auto options = build_options();
    // One that was built for another name must not take the place of a prebuilt image.
    if (const auto last = last_build(project_, options);
        last && name_ && (last->name == options.name || function_.image.empty())) {
      return deliver(*last);
    }
    if (!function_.image.empty()) return {pinned(function_.image)};
    if (!function_.deployed.image.empty()) return {function_.deployed.image};
    throw Error{"the function has not been built, and func.yaml names no image", hint_for(Cause::not_built)};
  }

  /// With a tag, a node would go on running the image that it has.
  std::string pinned(const std::string& image) const {
    try {
      std::optional<std::string> digest;
      if (cluster_.is_slipways_node()) {
        auto loaded = *name_;
        loaded.registry = cluster_.registry->host;
        loaded.repository = kube::shelf_for_loaded_images(name_->registry) + "/" + name_->repository;
        digest = oci::find_digest(loaded, deadline_);
      }
      if (!digest) digest = oci::find_digest(*name_, deadline_.at_most(10s), access_);
      if (digest) return name_->at(*digest).to_string();
    } catch (const Error& error) {
      options_.progress.warning(fmt::format(
          "{} is deployed by its tag, so every deploy replaces the pods: {}", image, error.message()));
    }
    return image;
  }

  /// A registry may refuse to speak of a repository that does not exist yet.
  bool is_pushed(const Build& built) const try {
    return oci::find_digest(*name_, deadline_, access_) == built.digest();
  } catch (const Error&) {
    return false;
  }

  const Project& project_;
  const ClusterFeatures& cluster_;
  const PublishOptions& options_;
  const Deadline& deadline_;
  const Function& function_ = project_.function();
  const std::optional<oci::Reference> name_ = image_name(function_, cluster_, options_);
  const oci::Access access_ = name_ ? access_to(*name_) : oci::Access{};
};

}  // namespace

std::optional<oci::Reference> image_name(const Function& function, const ClusterFeatures& cluster,
                                         const PublishOptions& options) {
  if (!function.image.empty()) return oci::Reference::parse(function.image);
  for (const auto& registry :
       {function.registry, options.default_registry, cluster.registry ? cluster.registry->host : ""}) {
    if (!registry.empty()) return name_in(registry, function);
  }
  return std::nullopt;
}

Published publish(Project& project, const ClusterFeatures& cluster, const PublishOptions& options,
                  const Deadline& deadline) {
  const auto name = image_name(project.function(), cluster, options);
  if (options.insecure == true && name) project.allow_insecure(name->registry);
  if (options.insecure == false) project.edit(edits::set("registryInsecure", false));
  return Publisher{project, cluster, options, deadline}.publish();
}

Published push_build(const Project& project, const ClusterFeatures& cluster, const PublishOptions& options,
                     const Build& build, const Deadline& deadline) {
  return Publisher{project, cluster, options, deadline}.deliver(build);
}

}  // namespace slipway::function
