#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

Value cleaned(std::string_view path) {
  const bool is_rooted = path.starts_with('/');
  std::vector<Value> names;
  for (; !path.empty(); spend()) {
    const auto [name, after, found] = cut(path, "/");
    path = after;
    if (name == ".." && !names.empty() && names.back().text() != "..") {
      names.pop_back();
    } else if (!name.empty() && name != "." && !(name == ".." && is_rooted)) {
      names.emplace_back(name);
    }
  }
  if (names.empty() && !is_rooted) return ".";
  return (is_rooted ? "/" : "") + joined(names, "/");
}

Value base(Values in) {
  if (in[0].text().empty()) return ".";
  const auto path = in[0].text().substr(0, in[0].text().find_last_not_of('/') + 1);
  return path.empty() ? "/" : path.substr(path.rfind('/') + 1);
}

Value directory(Values in) {
  return cleaned(in[0].text().substr(0, in[0].text().rfind('/') + 1));
}

Value extension(Values in) {
  const auto path = in[0].text();
  const auto at = path.find_last_of("./");
  return at != path.npos && path[at] == '.' ? path.substr(at) : "";
}

}  // namespace

Functions path_functions() {
  return {
      {"base", "s", base, "osBase"},
      {"dir", "s", directory, "osDir"},
      {"ext", "s", extension, "osExt"},
      {"clean", "s", [](Values in) { return cleaned(in[0].text()); }, "osClean"},
      {"isAbs", "s", [](Values in) -> Value { return in[0].text().starts_with('/'); }, "osIsAbs"},
  };
}

}  // namespace slipway::gotemplate
