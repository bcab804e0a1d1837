#include "fuzz/targets.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_editor.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/gotemplate/template.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::fuzz {
namespace {

using namespace std::chrono_literals;

Json only_value(const std::string& text) {
  const auto values = document::read_values(text, "written");
  require(values.size() <= 1, "one document was written: " + text);
  return values.empty() ? Json{} : values.front();
}

document::YamlPath path_in(std::string_view text) {
  document::YamlPath path;
  for (const auto step : split(text, '/')) {
    const auto index = parse_integer(step);
    index ? path.emplace_back(static_cast<std::size_t>(*index)) : path.emplace_back(std::string{step});
  }
  return path;
}

}  // namespace

void yaml(std::string_view input) {
  for (const auto& value : document::read_values(std::string{input}, "input")) {
    const Json whole = JsonObject{{"value", value}};
    const auto text = document::to_yaml(whole);
    require(read_back(only_value, text) == whole, "a value reads back: " + text);
  }
}

/// A file, then "@@" and the wanted document, or "@>" and a move such as "a/0/b>c".
void yaml_edit(std::string_view input) {
  const bool moves = contains(input, "@>");
  const auto [original, change, found] = cut(input, moves ? "@>" : "@@");
  document::YamlEditor editor{std::string{original}, "input"};
  require(editor.bytes() == original, "an untouched file stays as it is");
  try {
    if (moves) {
      editor.move(path_in(cut(change, ">").before), path_in(cut(change, ">").after));
    } else {
      const Json wanted = document::YamlEditor{std::string{change}, "wanted"}.value();
      editor.assign(wanted);
      require(editor.value() == wanted, "the editor has what was assigned");
    }
  } catch (const Error&) {
    require(editor.bytes() == original, "a refused edit changes nothing");
    throw;
  }
  require(read_back(only_value, editor.bytes()) == editor.value(), "an edit reads back: " + editor.bytes());
}

void go_template(std::string_view input) {
  static const auto context = parse_json(
      R"({"S": "héllo wörld", "N": 42, "F": 1.5, "B": true, "Z": null, "L": [1, "a", [2]], "M": {"k": {"j": 1}}})");
  gotemplate::Template{"input", input}.render(context, Deadline{100ms});
}

void kubeconfig(std::string_view input) {
  static const TempDir directory;
  const auto read = [](std::string_view text) {
    write_file(directory.path() / "config", text);
    return kube::format_kubeconfig(kube::Kubeconfig{{.path = directory.path() / "config"}}.connection(), "a");
  };
  const auto written = read(input);
  require(read_back(read, written) == written, "a kubeconfig reads back: " + written);
}

}  // namespace slipway::fuzz
