#pragma once

#include <optional>
#include <variant>

#include "slipway/apply/input/manifest.hpp"
#include "slipway/gotemplate/template.hpp"
#include "slipway/kube/resource.hpp"

// The two kinds of initialization.kcp.io.
namespace slipway::agent {

const kube::Resource& init_targets();
const kube::Resource& init_templates();

/// On an object of a template: the type of a condition that must be true before the release.
constexpr std::string_view wait_annotation = "initialization.kcp.io/wait-for-ready";

struct TypeRef {
  /// A path or a cluster's name. Empty means the target's own workspace.
  std::string path;
  std::string name;

  auto operator<=>(const TypeRef&) const = default;
};

struct InitTarget {
  std::string name;
  std::optional<TypeRef> type;
  /// Each source's template, which is empty if it names none.
  std::vector<std::string> sources;
  /// The names of the namespaces that may choose it, in which "*" stands for any text.
  std::vector<std::string> namespaces{"*"};

  static InitTarget from_json(const Json& object);
  /// Throws `Error` unless that namespace may choose it.
  void require_open_to(const std::string& namespace_name) const;
  bool operator==(const InitTarget&) const = default;
};

/// A template that does not parse is a fault only of those who use it, so `render` is what throws.
class InitTemplate {
 public:
  /// Errors name `options.file`, or else the object.
  InitTemplate(const std::string& name, std::string_view text, gotemplate::TemplateOptions options);

  const std::string& name() const { return name_; }

  /// Throws an `Error` with the line.
  std::string render_text(const Json& context, const Deadline& deadline) const;
  /// The objects in the order of their creation. Throws an `Error` with the line of each problem. One is a
  /// name that depends on chance or the time, since every pass would add an object.
  std::vector<apply::Manifest> render(const Json& context, const Progress& progress,
                                      const Deadline& deadline) const;

 private:
  const gotemplate::Template& parsed() const;
  std::vector<apply::Manifest> read_objects(std::string text, const Progress& progress,
                                            const Deadline& deadline) const;

  std::string name_;
  std::variant<gotemplate::Template, Error> parsed_;
};

}  // namespace slipway::agent
