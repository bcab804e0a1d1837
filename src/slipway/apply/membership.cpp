#include "slipway/apply/membership.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "slipway/apply/options.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

constexpr std::string_view kinds_annotation = "applyset.kubernetes.io/contains-group-kinds";
constexpr std::string_view namespaces_annotation = "applyset.kubernetes.io/additional-namespaces";
constexpr std::string_view managers_annotation = "slipway.dev/applyset-field-managers";
constexpr std::string_view names_annotation = "slipway.dev/applyset-members";

// These take 180 kB of the 256 KiB that an object's annotations may have.
constexpr std::size_t most_names = 20'000;
constexpr std::size_t bytes_per_name = 6;

std::string hash_of(const kube::ObjectRef& ref) {
  const auto whole = fmt::format("{}/{}/{}/{}", ref.group, ref.kind, ref.namespace_name, ref.name);
  return to_base64url(sha256(whole).substr(0, bytes_per_name));
}

std::set<std::string> listed_in(const Json& annotations, std::string_view key) {
  const auto text = text_at(annotations, {key});
  const auto entries = split(text, ',');
  return {entries.begin(), entries.end()};
}

std::string with_commas(const std::set<std::string>& entries) {
  return fmt::to_string(fmt::join(entries, ","));
}

}  // namespace

Membership Membership::recorded_in(const Json& parent) {
  const auto& annotations = value_at(parent, {"metadata", "annotations"});
  const auto managers = strings_at(parse_json_or_null(text_at(annotations, {managers_annotation})), {});
  Membership recorded{.kinds = listed_in(annotations, kinds_annotation),
                      .namespaces = listed_in(annotations, namespaces_annotation),
                      .managers = {managers.begin(), managers.end()},
                      .names = listed_in(annotations, names_annotation)};
  if (recorded.managers.empty()) recorded.managers.insert(Options{}.field_manager);
  if (find_at(annotations, {names_annotation}) == nullptr) recorded.names.reset();
  return recorded;
}

JsonObject Membership::to_annotations() const {
  // A manager's name may hold a comma.
  JsonObject annotations{{kinds_annotation, with_commas(kinds)},
                         {namespaces_annotation, with_commas(namespaces)},
                         {managers_annotation, to_json(JsonArray(managers.begin(), managers.end()))}};
  if (names && names->size() <= most_names) annotations[names_annotation] = with_commas(*names);
  return annotations;
}

void Membership::add(const kube::ObjectRef& member, std::string_view parent_namespace) {
  kinds.insert(member.group.empty() ? member.kind : member.kind + "." + member.group);
  if (!is_one_of(member.namespace_name, {"", parent_namespace})) namespaces.insert(member.namespace_name);
  if (names) names->insert(hash_of(member));
}

void Membership::merge(Membership other) {
  kinds.merge(other.kinds);
  namespaces.merge(other.namespaces);
  managers.merge(other.managers);
  if (names && other.names) {
    names->merge(*other.names);
  } else {
    names.reset();
  }
}

bool Membership::includes(kube::ObjectRef ref, const Json& live) const {
  if (names && !names->contains(hash_of(ref))) {
    ref.name = text_at(live, {"metadata", "generateName"});
    if (!names->contains(hash_of(ref))) return false;
  }
  const auto writers = items_at(live, {"metadata", "managedFields"});
  if (writers.empty()) return names.has_value();  // an aggregated API need not keep them

  // The server credits a new object's label to its creator, even if that copied managedFields too.
  const auto label_field = fmt::format("f:{}", member_label);
  return std::ranges::any_of(writers, [&](const Json& writer) {
    return managers.contains(text_at(writer, {"manager"})) &&
           find_at(writer, {"fieldsV1", "f:metadata", "f:labels", label_field}) != nullptr;
  });
}

}  // namespace slipway::apply
