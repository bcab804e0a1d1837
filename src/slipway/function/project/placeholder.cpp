#include "slipway/function/project/placeholder.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::function {

std::optional<Placeholder> Placeholder::parse(std::string_view value) {
  if (!value.starts_with("{{")) return std::nullopt;
  std::vector<std::string> words;
  if (value.ends_with("}}")) {
    for (const auto word : split(value.substr(2, value.size() - 4), ':')) words.emplace_back(trim(word));
  }
  const auto is_key = [](const std::string& word) {
    return consists_of(to_lower(word), "abcdefghijklmnopqrstuvwxyz0123456789-._");
  };
  const auto source = words.empty() ? "" : to_lower(words[0]);
  if (source == "env" && words.size() == 2 && is_key(words[1])) return Placeholder{Kind::local, words[1]};
  if (is_one_of(source, {"secret", "configmap"}) &&
      (words.size() == 2 || (words.size() == 3 && is_key(words[2]))) && kube::is_dns_subdomain(words[1])) {
    words.resize(3);
    return Placeholder{source == "secret" ? Kind::secret : Kind::config_map, words[1], words[2]};
  }
  throw Error{fmt::format(
      "\"{}\" is not {{{{ env:NAME }}}}, {{{{ secret:NAME[:KEY] }}}} or {{{{ configMap:NAME[:KEY] }}}}",
      value)};
}

std::optional<std::string> local_value(const NamedValue& variable) {
  const auto placeholder = Placeholder::parse(variable.value);
  if (!placeholder) return variable.value;
  if (placeholder->kind != Placeholder::Kind::local) return std::nullopt;
  if (const char* value = std::getenv(placeholder->name.c_str())) return value;  // it may be empty
  throw Error{fmt::format("{} takes its value from the variable {}, which is not set", variable.name,
                          placeholder->name),
              "set it, or change that entry of func.yaml"};
}

}  // namespace slipway::function
