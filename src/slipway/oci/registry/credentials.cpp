#include "slipway/oci/registry/credentials.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::oci {
namespace {

using namespace std::chrono_literals;

std::vector<Path> credential_files(std::vector<Path> files) {
  const Path home = env("HOME").value_or("/");
  if (const auto chosen = env("REGISTRY_AUTH_FILE")) files.emplace_back(*chosen);
  files.push_back(Path{env("DOCKER_CONFIG").value_or(home / ".docker")} / "config.json");
  if (const auto runtime = env("XDG_RUNTIME_DIR")) files.push_back(Path{*runtime} / "containers/auth.json");
  files.push_back(configuration_directory() / "containers/auth.json");
  return files;
}

/// A key is "host", Podman's "host/path", or a URL, of which only the host counts. The result ends in a
/// slash.
std::string normalized_key(std::string_view key) {
  if (contains(key, "://")) key = cut(cut(key, "://").after, "/").before;
  while (key.ends_with('/')) key.remove_suffix(1);
  const auto lower = to_lower(key) + "/";
  const auto parts = cut(lower, "/");
  const bool is_docker_hub = is_one_of(parts.before, {"index.docker.io", "registry-1.docker.io"});
  return is_docker_hub ? fmt::format("docker.io/{}", parts.after) : lower;
}

/// The longest of the entries' keys that covers the repository.
std::optional<std::string> best_key(const Json& entries, const Reference& reference) {
  const auto name = normalized_key(reference.name());
  std::optional<std::string> best;
  for (const auto& entry : members_at(entries, {})) {
    const auto key = normalized_key(entry.key());
    if (name.starts_with(key) && (!best || key.size() > normalized_key(*best).size())) best = entry.key();
  }
  return best;
}

std::optional<Credentials> ask_helper(const std::string& name, const Reference& reference,
                                      const Deadline& deadline) {
  const auto program = "docker-credential-" + name;
  if (contains(name, "/") || !find_program(program)) {
    throw Error{fmt::format("the credential helper {} is not on PATH", program),
                "install it, or remove it from that file"};
  }
  auto question = make_pipe();
  write_all(question.write.get(),
            reference.registry == "docker.io" ? "https://index.docker.io/v1/" : reference.registry);
  question.write.close();
  const auto reply = capture({.arguments = {program, "get"}, .descriptors = {{0, question.read.get()}}},
                             deadline.at_most(2min), mebibyte);
  if (!reply.status.ok()) {
    if (contains(reply.output + reply.errors, "credentials not found")) return std::nullopt;
    throw Error{fmt::format("{} {}:\n{}", program, reply.status.describe(),
                            quote_last_lines(reply.output + reply.errors, 5))};
  }

  const auto answer = parse_json_or_null(reply.output);
  if (!answer.is_object()) throw Error{program + " did not answer in JSON"};
  const auto username = text_at(answer, {"Username"});
  const auto secret = text_at(answer, {"Secret"});
  if (secret.empty()) return std::nullopt;
  if (username == "<token>") return Credentials{.identity_token = secret, .source = program};
  return Credentials{.username = username, .password = secret, .source = program};
}

std::optional<Credentials> read_entry(const document::Node& entry) {
  Credentials credentials{text_at(entry.value(), {"username"}), text_at(entry.value(), {"password"}),
                          text_at(entry.value(), {"identitytoken"}),
                          text_at(entry.value(), {"registrytoken"}), entry.location().file};
  if (const auto encoded = text_at(entry.value(), {"auth"}); !encoded.empty()) {
    const auto decoded = from_base64(encoded).value_or("");
    const auto pair = cut(decoded, ":");
    if (!pair.found) {
      throw error_at(entry["auth"].location(), "this is not USER:PASSWORD in base64", "log in again");
    }
    credentials.username = pair.before;
    credentials.password = pair.after;
  }
  if ((credentials.username + credentials.identity_token + credentials.bearer_token).empty()) {
    return std::nullopt;
  }
  return credentials;
}

std::optional<Credentials> look_in(const document::Node& file, const Reference& reference,
                                   const Deadline& deadline) {
  const auto& helpers = file["credHelpers"].value();
  const auto helper_key = best_key(helpers, reference);
  auto helper = helper_key ? text_at(helpers, {*helper_key}) : "";
  if (helper.empty()) helper = text_at(file.value(), {"credsStore"});
  try {
    if (auto found = helper.empty() ? std::nullopt : ask_helper(helper, reference, deadline)) return found;
  } catch (Error& error) {
    error.add_context(file.location().file);
    throw;
  }
  const auto key = best_key(file["auths"].value(), reference);
  return key ? read_entry(file["auths"][*key]) : std::nullopt;
}

}  // namespace

std::optional<Credentials> find_credentials(const Reference& reference, const Deadline& deadline,
                                            const Access& access) {
  auto found = access.credentials;
  for (const auto& path : credential_files(access.credential_files)) {
    if (found || !path_exists(path)) continue;
    document::read_documents(read_file(path), path, {.allow_duplicate_keys = true},
                             [&](const document::Node& file) { found = look_in(file, reference, deadline); });
  }
  return found;
}

}  // namespace slipway::oci
