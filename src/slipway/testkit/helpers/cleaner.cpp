#include "slipway/testkit/cleaner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/remove/namespace_sweep.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/testkit/applying.hpp"

namespace slipway::testkit {
namespace {

constexpr auto creator_label = "slipway.dev/created-by";

std::string as_label(const std::string& creator) {
  if (!kube::is_label_value(creator)) {
    throw Error{fmt::format("\"{}\" cannot be a label's value", creator),
                R"(use up to 63 letters, digits, "-", "_" and ".")"};
  }
  return creator;
}

void delete_namespace(kube::Client& client, const std::string& name, const Patience& patience,
                      Cleaner::Until until) {
  const auto deadline = patience.deadline();
  const auto& namespaces = kube::builtin::namespaces();
  const auto response = client.send({.method = "DELETE", .path = namespaces.path({}, name)}, deadline);
  if (response.status == 404) return;
  if (response.status != 409) kube::body_of(response);
  if (until == Cleaner::Until::empty && apply::expects_namespace_controller(client, deadline) &&
      apply::empty_namespace(client, kube::Discovery::fetch(client, deadline), name, deadline)) {
    return;
  }
  delete_all(client, manifests_of({{"v1", "Namespace", name}}),
             {.timeout = patience.timeout, .stop = patience.stop});
}

}  // namespace

void Cleaner::add(ObjectName object) {
  const std::scoped_lock lock{mutex_};
  if (object.api_version == "v1" && object.kind == "Namespace") {
    return namespaces_.push_back(std::move(object.name));
  }
  objects_.push_back(std::move(object));
}

void Cleaner::add_manifest(std::string yaml, std::string namespace_name) {
  const std::scoped_lock lock{mutex_};
  manifests_.push_back({std::move(yaml), std::move(namespace_name)});
}

std::string Cleaner::make_namespace(const std::string& creator, const Patience& patience) {
  const ObjectName name{"v1", "Namespace", "test-" + random_hex(12)};
  auto object = name.to_json();
  set_at(object, {"metadata", "labels", creator_label}, Json(as_label(creator)));
  add(name);
  client_.write(kube::builtin::namespaces(), object, patience.deadline());
  // A pod would be refused until a controller has made this.
  client_.send({.method = "POST",
                .path = kube::builtin::service_accounts().path(name.name),
                .body = R"({"metadata":{"name":"default"}})"},
               patience.deadline());
  return name.name;
}

void Cleaner::add_namespaces_of(const std::string& creator, const Patience& patience) {
  const kube::Collection labelled{.resource = kube::builtin::namespaces(),
                                  .label_selector = fmt::format("{}={}", creator_label, as_label(creator))};
  for (const auto& each : client_.list(labelled, patience.deadline()).items) {
    add({"v1", "Namespace", kube::name_of(each)});
  }
}

void Cleaner::clean(const Patience& patience, Until until) {
  std::unique_lock lock{mutex_};
  auto objects = std::exchange(objects_, {});
  const auto manifests = std::exchange(manifests_, {});
  const auto namespaces = std::exchange(namespaces_, {});
  lock.unlock();

  std::vector<std::string> failures;
  const auto attempt = [&](const std::string& what, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      const std::scoped_lock recording{mutex_};
      failures.push_back(fmt::format("\n  {}: {}", what, error.message()));
    }
  };
  apply::Options options{.wait = false, .timeout = patience.timeout, .stop = patience.stop};
  std::ranges::reverse(objects);
  for (const auto& object : objects) {
    attempt(object.describe(), [&] { delete_all(client_, manifests_of({object}), options); });
  }
  for (const auto& manifest : manifests) {
    attempt("a manifest", [&] {
      // The option would refuse objects of other namespaces.
      auto loaded = load({{apply::Source::Kind::text, manifest.yaml}}, options);
      for (auto& each : loaded) {
        if (each.ref.namespace_name.empty()) each.ref.namespace_name = manifest.namespace_name;
      }
      delete_all(client_, std::move(loaded), options);
    });
  }
  constexpr std::size_t at_once = 8;
  parallel_for_each(namespaces, at_once, [&](const std::string& name) {
    attempt("namespace/" + name, [&] { delete_namespace(client_, name, patience, until); });
  });
  if (!failures.empty()) {
    throw Error{
        fmt::format("cleaning up had {}:{}", count_of(failures.size(), "failure"), join(failures, ""))};
  }
}

}  // namespace slipway::testkit
