#include "slipway/agent/preview.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/problems.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/document/source.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::agent {
namespace {

using document::error_at;

/// Only a literal block's lines are the file's.
bool begins_literal_block(std::string_view text, int line) {
  const document::Source source{text};
  std::size_t start = 0;
  for (int skipped = 1; skipped < line; ++skipped) start = source.next_line(start);
  return trim(cut(source.rest(start), ":").after).starts_with('|');
}

/// A template's bare text need not be YAML, so this cannot parse it.
bool has_kind(std::string_view text, std::string_view kind) {
  for (auto found = cut(text, kind); found.found; found = cut(found.after, kind)) {
    if (found.before.substr(0, found.before.find_last_not_of(" \t\"':") + 1).ends_with("kind")) return true;
  }
  return false;
}

/// As the CRD's schema does.
void check_namespaces(const document::Node& namespaces) {
  const auto is_pattern = [](const document::Node& each) {
    return consists_of(text_at(each.value(), {}), "abcdefghijklmnopqrstuvwxyz0123456789-*");
  };
  const auto& value = namespaces.value();
  if (value.is_null() || (value.is_array() && std::ranges::all_of(namespaces.elements(), is_pattern))) return;
  throw error_at(namespaces.location(),
                 "spec.namespaces must be a list of names, in which * stands for any text",
                 R"(write it like: namespaces: [shop, "team-*"])");
}

class Reader {
 public:
  Reader(bool allow_environment, const Progress& progress)
      : allow_environment_{allow_environment}, progress_{progress} {}

  void add(InputFile file) try {
    const auto text = decode_text(std::move(file.bytes));
    if (!has_kind(text, init_templates().kind) && !has_kind(text, init_targets().kind)) {
      in_order_.push_back(std::make_shared<InitTemplate>(
          file.name, text,
          gotemplate::TemplateOptions{.file = file.name, .allow_environment = allow_environment_}));
      return;
    }
    document::read_documents(
        text, file.name,
        {.progress = progress_, .on_error = [this](const Error& error) { problems_.add(error); }},
        [&](const document::Node& root) {
          apply::for_each_object(root, [&](const document::Node& object) { add_object(object, text); });
        });
  } catch (Error& error) {
    error.add_context(file.name);
    problems_.add(error);
  }

  Sources finish(const std::string& chosen, const std::string& namespace_name) {
    problems_.throw_if_any();
    if (chosen.empty()) {
      if (in_order_.empty()) {
        throw Error{"the input holds no InitTemplate", "also name the files that have them"};
      }
      warn_of_gaps();
      return in_order_;
    }
    const auto target = std::ranges::find(configuration_.targets, chosen, &InitTarget::name);
    if (target == configuration_.targets.end()) {
      throw Error{fmt::format("the input holds no InitTarget \"{}\"", chosen)};
    }
    if (!namespace_name.empty()) target->require_open_to(namespace_name);
    Sources sources;
    configuration_.add_sources(*target, sources);
    return sources;
  }

 private:
  void add_object(const document::Node& object, std::string_view text) {
    const auto ref = apply::read_manifest(object, progress_).ref;
    if (ref.is(init_targets().group, init_targets().kind)) {
      check_namespaces(object["spec"]["namespaces"]);
      configuration_.targets.push_back(InitTarget::from_json(object.value()));
      return;
    }
    if (!ref.is(init_templates().group, init_templates().kind)) {
      return progress_.notice(
          fmt::format("{}: {} is skipped", object.location().to_string(), ref.to_string()));
    }
    const auto source = object["spec"]["template"];
    const auto [file, line] = source.location();
    if (!source.value().is_string()) {
      throw error_at(source.location(), "spec.template must be a string",
                     "write \"template: |\", and the text below it");
    }
    gotemplate::TemplateOptions options{.file = fmt::format("{}:{}: InitTemplate {}", file, line, ref.name),
                                        .allow_environment = allow_environment_};
    if (begins_literal_block(text, line)) {
      options.file = file;
      options.first_line = line + 1;
    }
    in_order_.push_back(std::make_shared<InitTemplate>(ref.name, text_at(source.value(), {}), options));
    if (!configuration_.templates.emplace(ref.name, in_order_.back()).second) {
      throw error_at(object.location(), fmt::format("InitTemplate {} is given twice", ref.name),
                     "remove or rename one");
    }
  }

  void warn_of_gaps() const {
    for (const auto& target : configuration_.targets) {
      try {
        Sources unused;
        configuration_.add_sources(target, unused);
      } catch (const Error& error) {
        progress_.warning(error.message());
      }
    }
  }

  bool allow_environment_;
  const Progress& progress_;
  Configuration configuration_;
  Sources in_order_;
  apply::Problems problems_;
};

/// Of other kinds, only a server knows.
bool is_surely_namespaced(const kube::ObjectRef& ref) {
  if (ref.group == "rbac.authorization.k8s.io") return is_one_of(ref.kind, {"Role", "RoleBinding"});
  if (is_one_of(ref.group, {"apps", "batch"}) || ref.is("networking.k8s.io", "NetworkPolicy")) return true;
  return ref.group.empty() && !is_one_of(ref.kind, {"Namespace", "Node", "PersistentVolume"});
}

Json as_created(const apply::Manifest& manifest, const std::string& default_namespace) {
  auto object = parse_json(manifest.body);
  if (!manifest.ref.namespace_name.empty() || !is_surely_namespaced(manifest.ref)) return object;
  if (default_namespace.empty()) {
    throw error_at(manifest.location, manifest.ref.to_string() + " names no namespace",
                   hint_for(Cause::template_needs_namespace));
  }
  set_at(object, {"metadata", "namespace"}, Json(default_namespace));
  return object;
}

}  // namespace

Sources read_sources(std::vector<InputFile> files, const std::string& target,
                     const std::string& namespace_name, bool allow_environment, const Progress& progress) {
  Reader reader{allow_environment, progress};
  for (auto& file : files) reader.add(std::move(file));
  return reader.finish(target, namespace_name);
}

JsonArray preview(const Assignment& assignment, const Progress& progress, const Deadline& deadline) {
  JsonArray objects;
  apply::Problems problems;
  for (const auto& source : assignment.sources) {
    try {
      for (const auto& manifest : source->render(assignment.context, progress, deadline)) {
        objects.push_back(as_created(manifest, assignment.default_namespace));
      }
    } catch (const Error& error) {
      problems.add(error);
    }
  }
  problems.throw_if_any();
  return objects;
}

}  // namespace slipway::agent
