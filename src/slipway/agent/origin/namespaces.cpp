#include "slipway/agent/origin/namespaces.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/kube/object.hpp"

namespace slipway::agent {
namespace {

constexpr auto target_label = "slipway.dev/init";
constexpr auto done_annotation = "slipway.dev/initialized";
constexpr auto reason_annotation = "slipway.dev/init-waiting";

Json annotating(JsonObject annotations) {
  return JsonObject{{"metadata", JsonObject{{"annotations", std::move(annotations)}}}};
}

class NamespaceOrigin : public Origin {
 public:
  NamespaceOrigin(kube::Client& client, bool shares_targets)
      : Origin{{.noun = "namespace",
                .collection = {.resource = kube::builtin::namespaces(),
                               .label_selector = target_label,
                               .metadata_only = true}}},
        client_{client},
        shares_targets_{shares_targets} {}

  kube::Client& client() override { return client_; }
  kube::Client client_for(const Subject&, Progress progress) const override {
    return {client_, "", std::move(progress)};
  }

  Subject subject_of(const Json& object) const override {
    return {.name = kube::name_of(object),
            .uid = kube::uid_of(object),
            .target = text_at(object, {"metadata", "labels", target_label})};
  }

  bool is_waiting(const Json& object) const override {
    return find_at(object, {"metadata", "labels", target_label}) != nullptr &&
           find_at(object, {"metadata", "annotations", done_annotation}) == nullptr &&
           !kube::is_terminating(object);
  }

  Json release_patch(const Json&) const override {
    return annotating({{done_annotation, format_timestamp(std::chrono::system_clock::now())},
                       {reason_annotation, nullptr}});
  }

  Json reason_patch(const Json&, const std::string& reason) const override {
    JsonObject annotations;
    annotations[reason_annotation] = reason;
    return annotating(std::move(annotations));
  }

  std::string reason_in(const Json& object) const override {
    return text_at(object, {"metadata", "annotations", reason_annotation});
  }

  std::string creator_in(const Json&) const override { return {}; }
  std::string object_name(const Subject& subject) const override { return subject.name; }

  std::optional<Assignment> assignment_for(const Subject& subject, const Configuration& configuration,
                                           const Deadline&) const override {
    const auto target = std::ranges::find(configuration.targets, subject.target, &InitTarget::name);
    if (target == configuration.targets.end()) {
      if (shares_targets_) return std::nullopt;
      throw Error{fmt::format("there is no InitTarget \"{}\"", subject.target),
                  fmt::format("create it, or correct the label {}", target_label)};
    }
    target->require_open_to(subject.name);
    Assignment assignment{.context = namespace_context(subject.name), .default_namespace = subject.name};
    configuration.add_sources(*target, assignment.sources);
    return assignment;
  }

 private:
  kube::Client& client_;
  bool shares_targets_;
};

}  // namespace

std::unique_ptr<Origin> make_namespace_origin(kube::Client& client, bool shares_targets) {
  return std::make_unique<NamespaceOrigin>(client, shares_targets);
}

Json namespace_context(const std::string& name) {
  return to_json_object({{"Namespace", name}});
}

}  // namespace slipway::agent
