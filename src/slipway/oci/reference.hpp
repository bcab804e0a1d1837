#pragma once

#include <compare>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

namespace slipway::oci {

/// Where an image is, with Docker's defaults filled in.
struct Reference {
  /// Host and optional port, in lower case: "docker.io", "localhost:5000".
  std::string registry;
  std::string repository;
  /// "latest" if the text has neither tag nor digest.
  std::string tag;
  /// "sha256:...", or empty.
  std::string digest;
  /// Registry and repository as they were written, if the registry had capitals. To containerd that is
  /// another name. It does not count in comparisons.
  std::string spelling;

  /// Reads "app", "team/app:1", "host:5000/app@sha256:...". Throws `Error`.
  static Reference parse(std::string_view text);

  /// Registry and repository.
  std::string name() const { return registry + "/" + repository; }
  std::string to_string() const;
  /// What names the manifest: the digest if there is one.
  const std::string& identifier() const { return digest.empty() ? tag : digest; }
  /// The same repository, with this digest and no tag.
  Reference at(std::string manifest_digest) const {
    return {registry, repository, {}, std::move(manifest_digest), spelling};
  }

  std::strong_ordering operator<=>(const Reference& other) const {
    return std::tie(registry, repository, tag, digest) <=>
           std::tie(other.registry, other.repository, other.tag, other.digest);
  }
  bool operator==(const Reference& other) const { return std::is_eq(*this <=> other); }
};

/// "sha256:" and 64 hexadecimal digits. Registries use no other kind in practice.
bool is_digest(std::string_view text);
/// The digests that stand anywhere in `text`.
std::set<std::string> digests_in(std::string_view text);

}  // namespace slipway::oci
