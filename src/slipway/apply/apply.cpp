#include "slipway/apply/apply.hpp"

#include "slipway/apply/input/sources.hpp"
#include "slipway/apply/operations.hpp"

namespace slipway::apply {
namespace {

using Operate = Report (*)(const Operation&, std::vector<Manifest>);

Report run(Operate operate, const kube::Connectable& cluster, const Source& source, const Options& options) {
  const Deadline deadline{options.timeout, options.stop};
  auto manifests = load_manifests({source}, options, deadline);
  kube::Client client{cluster.connection(), options.progress};
  return checked(operate({client, options, deadline}, std::move(manifests)));
}

}  // namespace

Report apply_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options) {
  return run(apply_objects, cluster, {Source::Kind::text, yaml}, options);
}

Report delete_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options) {
  return run(delete_objects, cluster, {Source::Kind::text, yaml}, options);
}

Report apply_url(const kube::Connectable& cluster, const std::string& url, const Options& options) {
  return run(apply_objects, cluster, {Source::Kind::url, url}, options);
}

Report delete_url(const kube::Connectable& cluster, const std::string& url, const Options& options) {
  return run(delete_objects, cluster, {Source::Kind::url, url}, options);
}

Report apply_kustomization(const kube::Connectable& cluster, const std::string& target,
                           const Options& options) {
  return run(apply_objects, cluster, {Source::Kind::kustomization, target}, options);
}

Report delete_kustomization(const kube::Connectable& cluster, const std::string& target,
                            const Options& options) {
  return run(delete_objects, cluster, {Source::Kind::kustomization, target}, options);
}

Report diff_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options) {
  return run(diff_objects, cluster, {Source::Kind::text, yaml}, options);
}

Report diff_url(const kube::Connectable& cluster, const std::string& url, const Options& options) {
  return run(diff_objects, cluster, {Source::Kind::url, url}, options);
}

Report diff_kustomization(const kube::Connectable& cluster, const std::string& target,
                          const Options& options) {
  return run(diff_objects, cluster, {Source::Kind::kustomization, target}, options);
}

Report wait_for_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options) {
  return run(wait_for_objects, cluster, {Source::Kind::text, yaml}, options);
}

Report wait_for_url(const kube::Connectable& cluster, const std::string& url, const Options& options) {
  return run(wait_for_objects, cluster, {Source::Kind::url, url}, options);
}

Report wait_for_kustomization(const kube::Connectable& cluster, const std::string& target,
                              const Options& options) {
  return run(wait_for_objects, cluster, {Source::Kind::kustomization, target}, options);
}

Report delete_applyset(const kube::Connectable& cluster, const std::string& applyset, Options options) {
  options.applyset = applyset;
  kube::Client client{cluster.connection(), options.progress};
  return checked(delete_set({client, options, Deadline{options.timeout, options.stop}}));
}

}  // namespace slipway::apply
