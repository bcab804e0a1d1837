#include "slipway/agent/init_objects.hpp"

#include "slipway/apply/problems.hpp"
#include "slipway/apply/sequence.hpp"
#include "slipway/base/text.hpp"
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
  return target;
}

InitTemplate::InitTemplate(const std::string& name, std::string_view text,
                           gotemplate::TemplateOptions options)
    : name_{name}, parsed_{parse(name, text, std::move(options))} {}

std::string InitTemplate::render_text(const Json& context, const Deadline& deadline) const {
  if (const auto* error = std::get_if<Error>(&parsed_)) throw Error{*error};
  return std::get<gotemplate::Template>(parsed_).render(context, deadline);
}

std::vector<apply::Manifest> InitTemplate::render(const Json& context, const Progress& progress,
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
  auto text = render_text(context, deadline);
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
