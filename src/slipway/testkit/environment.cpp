#include "slipway/testkit/environment.hpp"

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/state/failure_record.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/kube/config/current_context.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/testkit/addons/manager.hpp"
#include "slipway/testkit/cluster_setup.hpp"
#include "slipway/testkit/shortfall.hpp"
#include "slipway/testkit/webhooks/guard.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;

Blueprint settled(Blueprint blueprint) {
  const bool needs_its_own = !blueprint.name.empty() || !blueprint.cluster.snapshot.empty();
  const bool is_asked = to_lower(env("USE_EXISTING_CLUSTER").value_or("")) == "true";
  if (!blueprint.existing && blueprint.use_kubeconfig.value_or(is_asked && !needs_its_own)) {
    const auto current = kube::Kubeconfig{}.connection();
    const auto lacking = blueprint.use_kubeconfig ? std::nullopt : shortfall_of(current, blueprint.cluster);
    if (lacking) {
      blueprint.cluster.start.progress.notice(
          "starting a new cluster despite USE_EXISTING_CLUSTER, to have " + *lacking);
    } else {
      blueprint.existing = current;
      kube::announce_current_context({}, blueprint.applying.progress);
    }
  }
  if (blueprint.existing && needs_its_own) {
    throw Error{"an existing cluster can neither get a name nor start from a snapshot"};
  }
  blueprint.converts = blueprint.converts || !blueprint.webhooks.empty() || !blueprint.convertible.empty();
  if (blueprint.converts && !blueprint.name.empty()) {
    throw Error{"webhooks that are routed to a test cannot be part of a cluster that stays",
                "use them with: slipway run"};
  }
  if (!blueprint.images.empty() && !blueprint.existing && !cluster::has_node(blueprint.cluster)) {
    throw Error{"only a node takes images", hint_for(Cause::images_need_node)};
  }
  return blueprint;
}

}  // namespace

struct Environment::State {
  explicit State(Blueprint plan) : blueprint{settled(std::move(plan))} {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    try {
      if (webhook_guard) withdraw_webhooks(client(), run_id_of(*endpoint), Deadline{30s});
    } catch (const std::exception& error) {
      blueprint.applying.progress.warning(std::string{"cannot remove the test's webhooks: "} + error.what());
    }
  }

  void build() {
    if (blueprint.converts) endpoint.emplace();
    const ClusterSetup setup{blueprint, endpoint ? &*endpoint : nullptr,
                             !blueprint.existing && blueprint.cluster.snapshot.empty()};
    addons = setup.addons();
    if (blueprint.existing) {
      if (endpoint) webhook_guard.emplace(*blueprint.existing, run_id_of(*endpoint), blueprint.cluster.start);
      own = cluster::Cluster::find(*blueprint.existing);
    } else {
      own = cluster::Cluster::create({.options = blueprint.cluster, .name = blueprint.name}, setup.content());
    }
    connection = blueprint.existing ? *blueprint.existing : own->admin();
    fill(setup);
    if (!blueprint.name.empty()) own->keep();
  }

  void fill(const ClusterSetup& setup) {
    try {
      report = setup.install(connection, own, !blueprint.existing);
    } catch (const Error& error) {
      if (!blueprint.diagnostics.empty()) leave_diagnostics();
      const auto failure = own ? cluster::FailureRecord{own->directory()}.read() : std::nullopt;
      if (failure) throw Error{error.message() + "\nthe cluster has failed: " + *failure};
      throw;
    }
  }

  void leave_diagnostics() try {
    const auto directory = testkit::write_diagnostics(client(), blueprint.diagnostics,
                                                      {.occasion = "the environment could not be built",
                                                       .addons = addons,
                                                       .patience = {2min, blueprint.applying.stop}});
    blueprint.applying.progress.notice("diagnostics are in " + directory.string());
  } catch (const Error& error) {
    blueprint.applying.progress.warning("cannot write diagnostics: " + error.message());
  }

  /// Made only when it is needed, because it has a thread.
  kube::Client& client() {
    const std::scoped_lock lock{mutex};
    return shared_client ? *shared_client : shared_client.emplace(connection, blueprint.applying.progress);
  }

  AddonContext context() {
    return {client(), blueprint.applying.progress,
            Deadline{blueprint.applying.timeout, blueprint.applying.stop}};
  }

  Blueprint blueprint;
  std::optional<WebhookEndpoint> endpoint;
  Addons addons;
  std::optional<WebhookGuard> webhook_guard;
  /// Unless it is an existing cluster that is not Slipway's.
  std::optional<cluster::Cluster> own;
  kube::Connection connection;
  apply::Report report;

  std::mutex mutex;
  std::optional<kube::Client> shared_client;
  std::optional<TempDir> scratch;
};

Environment::Environment(Blueprint blueprint) : state_{std::make_unique<State>(std::move(blueprint))} {
  state_->build();
}

Environment::Environment(Environment&&) noexcept = default;
Environment& Environment::operator=(Environment&&) noexcept = default;
Environment::~Environment() = default;

kube::Connection Environment::connection() const {
  return state_->connection;
}

kube::Client& Environment::client() const {
  return state_->client();
}

Path Environment::kubeconfig() const {
  if (!state_->blueprint.existing) return state_->own->directory().kubeconfig();
  const std::scoped_lock lock{state_->mutex};
  if (!state_->scratch) {
    write_file(state_->scratch.emplace().path() / "kubeconfig",
               kube::format_kubeconfig(connection(), "slipway"));
  }
  return state_->scratch->path() / "kubeconfig";
}

kube::Connection Environment::user(const std::string& name, const std::vector<std::string>& groups) const {
  if (state_->own) return cluster::as_user(state_->own->directory(), connection(), name, groups);
  if (name.empty()) throw Error{"a user needs a name"};
  auto disguised = connection();
  disguised.impersonate = {.user = name, .groups = groups};
  return disguised;
}

Path Environment::directory() const {
  return state_->own ? state_->own->directory().path() : Path{};
}

Path Environment::programs() const {
  return state_->blueprint.existing ? Path{} : state_->own->programs(state_->blueprint.cluster.start);
}

std::string Environment::registry() const {
  return state_->own ? state_->own->registry() : "";
}

std::optional<Error> Environment::failure() {
  return state_->own ? state_->own->failure() : std::nullopt;
}

const WebhookEndpoint* Environment::webhook_endpoint() const {
  return state_->endpoint ? &*state_->endpoint : nullptr;
}

const apply::Report& Environment::report() const {
  return state_->report;
}

void Environment::enable(const Addons& addons) {
  state_->addons.insert(state_->addons.begin(), addons.begin(), addons.end());
  enable_addons(addons, state_->context());
}

void Environment::disable(const std::vector<std::string>& names, const DisableOptions& options) {
  disable_addons(names, state_->addons, state_->context(), options);
  std::erase_if(state_->addons,
                [&](const auto& addon) { return std::ranges::count(names, addon->name()) > 0; });
}

std::vector<AddonStatus> Environment::addons() const {
  return list_addons(state_->addons, state_->context());
}

const Addons& Environment::known_addons() const {
  return state_->addons;
}

Path Environment::write_diagnostics(const Path& parent, DiagnosticsOptions options) const {
  options.addons.insert(options.addons.end(), state_->addons.begin(), state_->addons.end());
  return testkit::write_diagnostics(client(), parent, options);
}

}  // namespace slipway::testkit
