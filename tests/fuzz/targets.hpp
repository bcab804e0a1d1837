#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "slipway/base/error.hpp"

// Each target gives any bytes to a parser. It may answer with an `Error`. All else is a finding: another
// exception, a sanitizer's report, or a broken `require`.
namespace slipway::fuzz {

using Target = void (*)(std::string_view input);

/// By the names of the directories in corpus/.
const std::map<std::string, Target>& targets();

/// Returns whether the input was accepted.
bool try_input(Target target, std::string_view input);

inline void require(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error{"it does not hold that " + property};
}

/// For text that Slipway wrote, which must not be refused.
auto read_back(const auto& parse, const std::string& text) try {
  return parse(text);
} catch (const Error& error) {
  throw std::logic_error{error.message() + ", in what was written: " + text};
}

void yaml(std::string_view input);
void yaml_edit(std::string_view input);
void go_template(std::string_view input);
void kubeconfig(std::string_view input);

void selector(std::string_view input);
void reference(std::string_view input);
void duration(std::string_view input);
void bundle_syntax(std::string_view input);

void tar_archive(std::string_view input);
void watch_stream(std::string_view input);
void exec_stream(std::string_view input);
void cluster_config(std::string_view input);
void stored_cluster(std::string_view input);
void small_syntax(std::string_view input);

}  // namespace slipway::fuzz
