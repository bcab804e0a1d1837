#include "slipway/agent/init_objects.hpp"

#include "slipway/apply/problems.hpp"
#include "slipway/apply/sequence.hpp"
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
  document::read_documents(render_text(context, deadline), "InitTemplate " + name_ + " (rendered)",
                           {.allow_duplicate_keys = true,
                            .progress = progress,
                            .on_error = [&](const Error& error) { problems.add(error); }},
                           [&](const document::Node& root) { apply::for_each_object(root, add); });
  problems.throw_if_any();
  apply::sort_for_creation(manifests);
  return manifests;
}

}  // namespace slipway::agent
