#include "slipway/agent/config/init_objects.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "slipway/apply/problems.hpp"
#include "slipway/apply/write/sequence.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::agent {
namespace {

std::variant<gotemplate::Template, Error> parse(const std::string& name, std::string_view text,
                                                gotemplate::TemplateOptions options) try {
  if (options.file.empty()) options.file = "InitTemplate " + name;
  return gotemplate::Template{name, text, options};
} catch (const Error& error) {
  return error;
}

/// A document's tree takes up to thirty times the memory of its text, and no server takes one of this size.
void check_document_sizes(std::string_view text, const std::string& file) {
  constexpr std::size_t largest = std::size_t{4} << 20;
  for (Cut rest{{}, text, true}; rest.found;) {
    rest = cut(rest.after, "\n---\n");
    if (rest.before.size() <= largest) continue;
    throw Error{file + ": a document is larger than the limit of " + format_size(largest),
                "put a line of --- between objects"};
  }
}

/// As in init-agent the last of a repeated key wins, but that must not swallow a whole object.
Progress refusing_fused_objects(const Progress& progress) {
  return Progress{[&progress](const ProgressEvent& event) {
    if (contains(event.text, "the key \"metadata\" is also")) {
      throw Error{event.text, "put a line of --- between objects"};
    }
    progress.report(event);
  }};
}

/// Every part of the date and time is another by then.
constexpr auto much_later =
    std::chrono::days{400} + std::chrono::hours{1} + std::chrono::minutes{1} + std::chrono::seconds{1};

/// The message leaves out the name, which would make it news in every pass.
void require_same_objects(const std::vector<apply::Manifest>& one,
                          const std::vector<apply::Manifest>& other) {
  const auto require_all_in = [](const auto& some, const auto& all) {
    std::set<kube::ObjectRef> refs;
    for (const apply::Manifest& each : all) refs.insert(each.ref);
    for (const apply::Manifest& each : some) {
      if (refs.contains(each.ref)) continue;
      throw document::error_at(
          each.location,
          fmt::format(
              "this {}'s name or namespace is random or tells the time, so every pass would create another",
              each.ref.kind),
          "make the name from .ClusterName or .Namespace, with sha256sum if it is to look random");
    }
  };
  require_all_in(one, other);
  require_all_in(other, one);
}

}  // namespace

const kube::Resource& init_targets() {
  static const kube::Resource resource{"initialization.kcp.io", "v1alpha1", "InitTarget", "inittargets"};
  return resource;
}

const kube::Resource& init_templates() {
  static const kube::Resource resource{"initialization.kcp.io", "v1alpha1", "InitTemplate", "inittemplates"};
  return resource;
}

InitTarget InitTarget::from_json(const Json& object) {
  InitTarget target{.name = kube::name_of(object)};
  if (const auto& type = value_at(object, {"spec", "workspaceTypeRef"}); !text_at(type, {"name"}).empty()) {
    target.type = {text_at(type, {"path"}), text_at(type, {"name"})};
  }
  for (const auto& source : items_at(object, {"spec", "sources"})) {
    target.sources.push_back(text_at(source, {"template", "name"}));
  }
  if (!value_at(object, {"spec", "namespaces"}).is_null()) {
    target.namespaces = strings_at(object, {"spec", "namespaces"});
  }
  return target;
}

void InitTarget::require_open_to(const std::string& namespace_name) const {
  const auto fits = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), namespace_name.c_str(), 0) == 0;
  };
  if (std::ranges::any_of(namespaces, fits)) return;
  throw Error{fmt::format("the namespace {} may not choose the InitTarget {}", namespace_name, name),
              "choose another target, or add the namespace to this one's spec.namespaces"};
}

InitTemplate::InitTemplate(const std::string& name, std::string_view text,
                           gotemplate::TemplateOptions options)
    : name_{name}, parsed_{parse(name, text, std::move(options))} {}

const gotemplate::Template& InitTemplate::parsed() const {
  if (const auto* error = std::get_if<Error>(&parsed_)) throw Error{*error};
  return std::get<gotemplate::Template>(parsed_);
}

std::string InitTemplate::render_text(const Json& context, const Deadline& deadline) const {
  return parsed().render(context, deadline);
}

std::vector<apply::Manifest> InitTemplate::render(const Json& context, const Progress& progress,
                                                  const Deadline& deadline) const {
  auto manifests = read_objects(render_text(context, deadline), progress, deadline);
  if (!parsed().is_repeatable()) {
    require_same_objects(manifests,
                         read_objects(parsed().render(context, deadline, much_later), {}, deadline));
  }
  return manifests;
}

std::vector<apply::Manifest> InitTemplate::read_objects(std::string text, const Progress& progress,
                                                        const Deadline& deadline) const {
  std::vector<apply::Manifest> manifests;
  const auto add = [&](const document::Node& object) {
    deadline.throw_if_cancelled();
    if (manifests.emplace_back(apply::read_manifest(object, progress)).ref.name.empty()) {
      throw document::error_at(object["metadata"]["generateName"].location(),
                               "an object with generateName would be created again on every pass",
                               "give it a name");
    }
  };
  apply::Problems problems;
  const auto file = "InitTemplate " + name_ + " (rendered)";
  check_document_sizes(text, file);
  document::read_documents(std::move(text), file,
                           {.allow_duplicate_keys = true,
                            .progress = refusing_fused_objects(progress),
                            .on_error = [&](const Error& error) { problems.add(error); }},
                           [&](const document::Node& root) { apply::for_each_object(root, add); });
  problems.throw_if_any();
  apply::sort_for_creation(manifests);
  return manifests;
}

}  // namespace slipway::agent
