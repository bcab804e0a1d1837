#include "slipway/oci/reference.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/address.hpp"

namespace slipway::oci {
namespace {

constexpr std::string_view lower_and_digits = "abcdefghijklmnopqrstuvwxyz0123456789";
constexpr std::size_t longest_name = 255;
constexpr std::size_t longest_tag = 128;

/// Runs of letters and digits, joined by ".", "_", "__" or any number of "-".
bool is_path_component(std::string_view text) {
  while (true) {
    const auto run = text.find_first_not_of(lower_and_digits);
    if (text.empty() || run == 0) return false;
    if (run == std::string_view::npos) return true;
    const auto joint = text.substr(run, text.find_first_of(lower_and_digits, run) - run);
    if (!is_one_of(joint, {".", "_", "__"}) && !consists_of(joint, "-")) return false;
    text.remove_prefix(run + joint.size());
  }
}

bool is_registry(std::string_view text) {
  if (const auto colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    const auto port = parse_integer(text.substr(colon + 1)).value_or(0);
    if (port < 1 || port > 65535) return false;
    text = text.substr(0, colon);
  }
  if (text.starts_with('[')) return net::is_in_range(text, "::/0");
  for (const auto label : split(text, '.')) {
    if (!consists_of(label, std::string{lower_and_digits} + "-") || label.starts_with('-') ||
        label.ends_with('-')) {
      return false;
    }
  }
  return !text.empty();
}

bool is_tag(std::string_view text) {
  return consists_of(to_lower(text), std::string{lower_and_digits} + "_.-") && text.size() <= longest_tag &&
         !text.starts_with('.') && !text.starts_with('-');
}

}  // namespace

bool is_digest(std::string_view text) {
  const auto parts = cut(text, ":");
  return parts.before == "sha256" && parts.after.size() == 64 && consists_of(parts.after, "0123456789abcdef");
}

std::set<std::string> digests_in(std::string_view text) {
  constexpr std::string_view prefix = "sha256:";
  std::set<std::string> digests;
  for (auto at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at + 1)) {
    if (const auto found = text.substr(at, prefix.size() + 64); is_digest(found)) digests.emplace(found);
  }
  return digests;
}

Reference Reference::parse(std::string_view text) {
  const auto require = [text](bool holds, std::string_view reason) {
    if (holds) return;
    throw Error{fmt::format("\"{}\" is not an image reference: {}", text, reason),
                "write it like app:dev or registry.example.com/team/app:1.2"};
  };
  require(!contains(text, "://"), "it has a scheme");
  Reference reference{.registry = "docker.io"};

  auto [name, digest, has_digest] = cut(text, "@");
  require(!has_digest || is_digest(digest), "a digest is sha256: and 64 hexadecimal digits");
  reference.digest = digest;

  if (const auto colon = name.find_last_of(":/"); colon != std::string_view::npos && name[colon] == ':') {
    reference.tag = name.substr(colon + 1);
    require(is_tag(reference.tag), R"(a tag is up to 128 letters, digits, "_", "." and "-")");
    name = name.substr(0, colon);
  } else if (!has_digest) {
    reference.tag = "latest";
  }

  if (const auto first = cut(name, "/");
      first.found &&
      (first.before == "localhost" || first.before.find_first_of(".:") != std::string_view::npos)) {
    reference.registry = to_lower(first.before);
    require(is_registry(reference.registry), "its registry is no host name");
    if (reference.registry != first.before) reference.spelling = name;
    name = first.after;
  }
  if (reference.registry == "index.docker.io") reference.registry = "docker.io";

  require(!name.empty(), "it has no repository");
  require(to_lower(name) == name, "its repository must be in lower case");
  for (const auto component : split(name, '/')) {
    require(is_path_component(component),
            R"(its repository must be letters and digits, joined by "/", ".", "_" or "-")");
  }
  reference.repository = name;
  if (reference.registry == "docker.io" && !contains(name, "/")) reference.repository.insert(0, "library/");
  require(reference.name().size() <= longest_name, "its name is longer than 255 characters");
  return reference;
}

std::string Reference::to_string() const {
  return fmt::format("{}{}{}{}{}", name(), tag.empty() ? "" : ":", tag, digest.empty() ? "" : "@", digest);
}

}  // namespace slipway::oci
