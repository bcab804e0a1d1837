#include "slipway/testkit/cluster_setup.hpp"

#include <fcntl.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/cluster/packing.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/oci/pack/pack.hpp"
#include "slipway/testkit/addons/manager.hpp"
#include "slipway/testkit/applying.hpp"
#include "slipway/testkit/existing_crds.hpp"

namespace slipway::testkit {
namespace {

/// On a CRD that a test has put into an existing cluster. An apply of the user's own takes it off again.
constexpr std::string_view test_crd_annotation = "slipway.dev/installed-for-test";

std::vector<oci::ArchivedImage> read_images(const ImageSource& source, const Progress& progress,
                                            const Deadline& deadline) {
  const auto tag = source.tag.empty() ? std::nullopt : std::optional{oci::Reference::parse(source.tag)};
  if (source.program.empty()) {
    const auto file = open_file(source.archive, O_RDONLY | O_NONBLOCK);
    return oci::with_names(
        oci::read_image_archive(file.get(), source.archive, oci::Platform::host(), progress, deadline),
        source.archive, tag);
  }
  if (!tag) throw Error{"the image of " + source.program.string() + " needs a tag"};
  oci::PackOptions options{.program = source.program,
                           .arguments = source.arguments,
                           .packing = oci::Packing::plain,
                           .progress = progress};
  for (const auto& [destination, origin] : source.additions) {
    options.additions.push_back({origin, destination});
  }
  auto image = oci::pack(options, deadline);
  cluster::require_for_node(image, source.program);
  return {{{*tag}, std::move(image)}};
}

}  // namespace

ClusterSetup::ClusterSetup(const Blueprint& blueprint, const WebhookEndpoint* endpoint, bool is_fresh)
    : blueprint_{blueprint},
      plain_{.force = true,
             .timeout = blueprint.applying.timeout,
             .progress = blueprint.applying.progress,
             .stop = blueprint.applying.stop},
      crds_{select_crds(load(blueprint.crds, plain_, apply::KustomizeFiles::follow), endpoint,
                        blueprint.convertible)},
      addons_{blueprint.addons},
      manifests_{load(blueprint.manifests, blueprint.applying)} {
  if (endpoint != nullptr) {
    webhooks_ =
        select_webhooks(load(blueprint.webhooks, plain_, apply::KustomizeFiles::follow), *endpoint, crds_);
    run_id_ = run_id_of(*endpoint);
  }
  for (const auto& each : blueprint.declared_addons) {
    addons_.push_back(make_addon(each, plain_.progress, {plain_.timeout, plain_.stop}));
  }
  check_dependencies(addons_, is_fresh ? std::optional{std::set<std::string>{}} : std::nullopt);
  for (const auto& source : blueprint.images) {
    std::ranges::move(read_images(source, plain_.progress, Deadline{plain_.timeout, plain_.stop}),
                      std::back_inserter(images_));
  }
}

Json ClusterSetup::preload() const {
  if (manifests_.empty() || !images_.empty() || !crds_.empty() || !addons_.empty()) return nullptr;
  std::string objects;
  for (const auto& each : manifests_) objects += each.body + "\n";
  return JsonObject{{"objects", objects},
                    {"namespace", blueprint_.applying.namespace_name},
                    {"wait", blueprint_.applying.wait.value_or(false)}};
}

std::string ClusterSetup::content() const {
  auto whole = preload();
  erase_at(whole, {"wait"});
  return whole.is_null() ? "" : sha256_hex(to_json(whole));
}

void ClusterSetup::fill_spare(kube::Client& client, const Json& preload, const Deadline& deadline) {
  const apply::Options options{.namespace_name = text_at(preload, {"namespace"}),
                               .wait = flag_at(preload, {"wait"}),
                               .timeout = deadline.timeout(),
                               .stop = deadline.stop()};
  apply_all(client, load({{apply::Source::Kind::text, text_at(preload, {"objects"})}}, options), options);
}

void ClusterSetup::load_images(const std::optional<cluster::Cluster>& own) const {
  if (images_.empty()) return;
  if (!own) throw Error{"images can be loaded only into a node of Slipway's", "push them to a registry"};
  const auto node = own->node();
  const Deadline deadline{plain_.timeout, plain_.stop};
  for (const auto& image : images_) {
    for (const auto& name : image.names) node.load(image, name, plain_.progress, deadline);
  }
}

std::vector<apply::Manifest> ClusterSetup::crds_for_existing(kube::Client& client, bool is_slipways) const {
  const Deadline deadline{plain_.timeout, plain_.stop};
  check_no_webhook_is_displaced(client, crds_, deadline);
  const auto is_own = [&](const Json& live) {
    return only_slipway_defines(live) &&
           (is_slipways || find_at(live, {"metadata", "annotations", test_crd_annotation}) != nullptr);
  };
  auto crds = without_foreign_crds(client, crds_, is_own, deadline);
  for (auto& crd : crds) {
    auto object = parse_json(crd.body);
    set_at(object, {"metadata", "annotations", test_crd_annotation}, Json("true"));
    crd.body = to_json(object);
  }
  return crds;
}

apply::Report ClusterSetup::apply_manifests(kube::Client& client, bool are_there) const {
  const auto& options = blueprint_.applying;
  if (!are_there) return apply_all(client, manifests_, options);
  if (options.wait != true) return {};
  return apply::checked(
      apply::wait_for_objects({client, options, Deadline{options.timeout, options.stop}}, manifests_));
}

apply::Report ClusterSetup::install(const kube::Connection& connection,
                                    const std::optional<cluster::Cluster>& own, bool is_new) const {
  kube::Client client{connection, plain_.progress};
  if (!is_new) check_no_webhook_is_displaced(client, webhooks_, Deadline{plain_.timeout, plain_.stop});
  auto crds = is_new ? crds_ : crds_for_existing(client, own.has_value());
  load_images(own);
  apply_all(client, std::move(crds), plain_);
  enable_addons(addons_, {client, plain_.progress, Deadline{plain_.timeout, plain_.stop}});
  auto report = apply_manifests(client, is_new && own && cluster::has_content(own->directory()));
  // Last, since their server is yet to start.
  apply_all(client, webhooks_, plain_);
  if (!webhooks_.empty()) await_admission(client, run_id_, Deadline{plain_.timeout, plain_.stop});
  return report;
}

}  // namespace slipway::testkit
