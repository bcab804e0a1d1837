#include <fmt/core.h>

#include <atomic>
#include <set>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/bundle/annotations.hpp"
#include "slipway/scorecard/bundle/files.hpp"
#include "slipway/scorecard/checks/validation.hpp"
#include "slipway/scorecard/test_pod.hpp"

namespace slipway::scorecard {
namespace {

void validate_ownership(const Manifests& manifests, const Findings& findings) {
  const auto versions = manifests.crd_versions();
  std::set<Api> shipped;
  for (const auto& each : versions) {
    findings.require(shipped.insert(each.api).second, each.crd,
                     fmt::format("the bundle defines {} twice", each.api.to_string()));
  }

  std::set<Api> owned;
  std::set<Api> owned_in_any_version;
  for (const auto& entry : manifests.owned()) {
    const auto api = Api::of_owned(entry);
    findings.require(shipped.contains(api), entry,
                     fmt::format("owned CRD \"{}\" not found in bundle", api.to_string()));
    findings.require(owned.insert(api).second, entry,
                     fmt::format("{} is listed as owned twice", api.to_string()));
    if (shipped.contains(api)) owned_in_any_version.insert({api.group, {}, api.kind});
  }
  for (const auto& each : versions) {
    findings.require(
        owned_in_any_version.contains({each.api.group, {}, each.api.kind}), each.crd,
        fmt::format("CRD \"{}\" is in the bundle, but the CSV owns no version of it", each.api.to_string()));
  }
}

void validate_service_accounts(const Manifests& manifests, const Findings& findings) {
  std::set<std::string> made_by_olm;
  for (const auto& deployment : manifests.csv()["spec"]["install"]["spec"]["deployments"].elements()) {
    made_by_olm.insert(deployment["spec"]["template"]["spec"]["serviceAccountName"].text());
  }
  for (const auto& account : manifests.of_kind("ServiceAccount")) {
    const auto name = account.at_key("metadata").at_key("name");
    findings.require(
        account.at_key("apiVersion").text() != "v1" || !made_by_olm.contains(name.text()), name,
        fmt::format("the service account {} is made for a deployment of the CSV, and must not be shipped too",
                    name.text()));
  }
}

/// OLM stores each file in a ConfigMap, compressed and in base64.
void validate_size(const Path& folder, const Field& csv, const Findings& findings) {
  constexpr std::size_t limit = mebibyte;
  constexpr std::size_t near_limit = limit * 85 / 100;
  const auto in_base64 = [](std::size_t bytes) { return (bytes + 2) / 3 * 4; };
  const auto files = visible_files(folder);

  // Compressing takes longer than all other checks together, and most bundles fit without.
  constexpr std::size_t gzip_overhead = 256;
  std::size_t at_most = 0;
  for (const auto& file : files) at_most += in_base64(file_size(folder / file) + gzip_overhead);
  if (at_most <= near_limit) return;

  constexpr std::size_t at_once = 4;
  std::atomic<std::size_t> sum = 0;
  parallel_for_each(files, at_once,
                    [&](const Path& file) { sum += in_base64(gzipped_size(read_file(folder / file))); });
  const std::size_t size = sum;
  const auto text = fmt::format("the manifests take {} when compressed, and the limit is {}",
                                format_size(size), format_size(limit));
  findings.require(size <= limit, csv, text);
  if (size <= limit && size > near_limit) findings.warning(csv, text);
}

Path named_folder(const Bundle& bundle) {
  constexpr auto key = "operators.operatorframework.io.bundle.manifests.v1";
  const Path named = bundle.annotations().contains(key) ? bundle.annotations().at(key) : "manifests";
  const auto in_pod = (bundle_mount / named.relative_path()).lexically_normal();
  const auto folder = inside_bundle(in_pod.lexically_relative(bundle_mount));
  if (!folder) throw leads_outside(bundle.directory(), key, "name a folder in it, such as manifests/");
  return *folder;
}

}  // namespace

void validate_bundle(const Bundle& bundle, const Manifests& loaded, Result& result) {
  validate_layout(bundle.directory(), result);
  const auto folder = named_folder(bundle);
  std::optional<Manifests> elsewhere;
  const auto& manifests = folder == loaded.folder() ? loaded : elsewhere.emplace(bundle.directory(), folder);

  const Findings findings{result, manifests.csv_name()};
  validate_csv(manifests, findings);
  for (const auto& crd : manifests.of_kind("CustomResourceDefinition")) {
    const Findings of_crd{result, crd["metadata"]["name"].text()};
    validate_crd_metadata(crd, of_crd);
    validate_crd(crd, of_crd);
    validate_crd_versions(crd, of_crd);
  }
  for (const auto& object : manifests.after_empty_documents()) {
    Findings{result, object["metadata"]["name"].text()}.warning(object, empty_document_warning);
  }
  validate_ownership(manifests, findings);
  validate_service_accounts(manifests, findings);
  validate_size(bundle.directory() / folder, manifests.csv(), findings);
}

}  // namespace slipway::scorecard
