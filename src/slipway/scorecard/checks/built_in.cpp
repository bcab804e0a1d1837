#include "slipway/scorecard/checks/built_in.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/checks/validation.hpp"

namespace slipway::scorecard {
namespace {

/// One run of one test.
class Check {
 public:
  Check(const Bundle& bundle, const Manifests& manifests, Result& result)
      : bundle_{bundle}, manifests_{manifests}, result_{result} {}

  void spec_is_there() {
    for (const auto& example : manifests_.examples()) {
      if (!value_at(example.object, {"spec"}).is_null()) continue;
      return result_.suggestions.push_back(
          about(example, fmt::format("spec missing from [{}]", example.name)));
    }
  }

  void bundle_is_valid() { validate_bundle(bundle_, manifests_, result_); }

  void crds_have_validation() {
    std::multimap<Api, CrdVersion> by_api;
    const auto loosely = [](const Api& api) { return Api{{}, to_lower(api.version), to_lower(api.kind)}; };
    for (const auto& version : manifests_.crd_versions()) by_api.emplace(loosely(version.api), version);
    for (const auto& example : load_examples()) {
      for (auto [match, end] = by_api.equal_range(loosely(example.api)); match != end; ++match) {
        check_schema(example, match->second);
      }
    }
  }

  void crds_have_resources() {
    log_csv();
    for (const auto& entry : manifests_.owned()) {
      if (entry["resources"].elements().empty()) {
        result_.fail(located("Owned CRDs do not have resources specified", entry["name"].text(), entry));
      }
    }
  }

  void specs_have_descriptors() {
    log_csv();
    for (const auto& example : load_examples()) {
      if (value_at(example.object, {"spec"}).is_null()) {
        result_.fail(about(example, "the example has no spec"));
      } else if (const auto owner = owner_of(example)) {
        check_descriptors(example, *owner);
      }
    }
  }

  void statuses_have_descriptors() {
    log_csv();
    for (const auto& example : load_examples()) {
      const auto owner = owner_of(example);
      if (!owner) continue;
      const auto crd = (*owner)["name"].text();
      if (keys_in(example, "status").empty()) {
        result_.suggestions.push_back(about(example, crd + " does not have status spec: give the example a "
                                                           "status, so that its descriptors can be checked"));
      } else if ((*owner)["statusDescriptors"].elements().empty()) {
        result_.fail(located(crd + " does not have a status descriptor", title_of(example), *owner));
        result_.suggestions.push_back(fmt::format("Add statusDescriptors to the entry for {}", crd));
      }
    }
  }

 private:
  static std::string title_of(const Example& example) {
    return fmt::format("{} {}", example.api.kind, example.name);
  }

  std::string about(const Example& example, std::string_view text) const {
    return located(text, title_of(example), manifests_.annotation("alm-examples"));
  }

  void log_csv() { result_.log += fmt::format("Loaded ClusterServiceVersion: {}\n", manifests_.csv_name()); }

  std::vector<Example> load_examples() try {
    auto examples = manifests_.examples();
    result_.log += fmt::format("Loaded {} Custom Resources from alm-examples\n", examples.size());
    return examples;
  } catch (const Error& error) {
    result_.fail(error.message());
    result_.state = "error";
    return {};
  }

  std::set<std::string> keys_in(const Example& example, std::string_view block) {
    const auto& value = value_at(example.object, {block});
    if (!value.is_object() && !value.is_null()) {
      result_.fail(about(example, fmt::format("{} must be a mapping, not {}", block, describe_type(value))));
    }
    std::set<std::string> keys;
    for (const auto& member : members_at(value, {})) keys.emplace(member.key());
    return keys;
  }

  std::optional<Field> owner_of(const Example& example) {
    for (const auto& entry : owned_) {
      if (entry["kind"].text() == example.api.kind && entry["version"].text() == example.api.version) {
        return entry;
      }
    }
    result_.fail(about(example, fmt::format("Failed to find an owned CRD for CR {} with GVK {}", example.name,
                                            example.api.to_string())));
    return std::nullopt;
  }

  void check_schema(const Example& example, const CrdVersion& version) {
    const auto crd = version.crd["metadata"]["name"].text();
    if (version.schema.is_absent()) {
      const auto advice = fmt::format("Add CRD validation for {}/{}", version.api.kind, version.api.version);
      return result_.suggestions.push_back(located(advice, crd, version.schema));
    }
    for (const auto* block : {"spec", "status"}) {
      const auto properties = version.schema["openAPIV3Schema"]["properties"].at_key(block)["properties"];
      for (const auto& key : keys_in(example, block)) {
        if (members_at(properties.value(), {}).contains(key)) continue;
        result_.fail(located(fmt::format("{}.{} is not in the schema of {}", block, key, crd),
                             title_of(example), properties));
        result_.suggestions.push_back(fmt::format("Add CRD validation for {} field `{}` in {}/{}", block, key,
                                                  example.api.kind, example.api.version));
      }
    }
  }

  void check_descriptors(const Example& example, const Field& owner) {
    auto keys = keys_in(example, "spec");
    for (const auto& descriptor : owner["specDescriptors"].elements()) keys.erase(descriptor["path"].text());
    for (const auto& key : keys) {
      result_.fail(
          located(key + " does not have a spec descriptor", title_of(example), owner["specDescriptors"]));
      result_.suggestions.push_back("Add a spec descriptor for " + key);
    }
  }

  const Bundle& bundle_;
  const Manifests& manifests_;
  Result& result_;
  const std::vector<Field> owned_ = manifests_.owned();
};

struct NamedCheck {
  std::string_view name;
  void (Check::*run)();
};

constexpr std::array checks{NamedCheck{"basic-check-spec", &Check::spec_is_there},
                            NamedCheck{"olm-bundle-validation", &Check::bundle_is_valid},
                            NamedCheck{"olm-crds-have-validation", &Check::crds_have_validation},
                            NamedCheck{"olm-crds-have-resources", &Check::crds_have_resources},
                            NamedCheck{"olm-spec-descriptors", &Check::specs_have_descriptors},
                            NamedCheck{"olm-status-descriptors", &Check::statuses_have_descriptors}};

Error unknown_test(const std::string& name) {
  std::vector<std::string> names;
  names.reserve(checks.size());
  for (const auto& check : checks) names.emplace_back(check.name);
  return Error{fmt::format("there is no built-in test \"{}\"; there are: {}", name, join(names, ", "))};
}

}  // namespace

BuiltInTests::BuiltInTests(Bundle bundle) : bundle_{std::move(bundle)} {
  try {
    manifests_.emplace(bundle_.directory(), Path{});
  } catch (Error& error) {
    error.add_context("cannot load the bundle");
    failure_ = error;
  }
}

Result BuiltInTests::run(const std::string& name) const {
  const auto* check = std::ranges::find(checks, name, &NamedCheck::name);
  if (check == checks.end()) return Result::from_error(unknown_test(name));
  auto result = failure_ ? Result::from_error(*failure_) : Result{};
  result.name = name;
  try {
    if (manifests_) (Check{bundle_, *manifests_, result}.*check->run)();
  } catch (const Error& error) {
    result.fail(error.message());
  }
  return result;
}

}  // namespace slipway::scorecard
