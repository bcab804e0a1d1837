#pragma once

#include <compare>
#include <string>
#include <string_view>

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

  /// Reads "app", "team/app:1", "host:5000/app@sha256:...". Throws `Error`.
  static Reference parse(std::string_view text);

  /// Registry and repository.
  std::string name() const { return registry + "/" + repository; }
  std::string to_string() const;
  /// What names the manifest: the digest if there is one.
  const std::string& identifier() const { return digest.empty() ? tag : digest; }
  /// The same repository, with this digest and no tag.
  Reference at(std::string manifest_digest) const {
    return {registry, repository, {}, std::move(manifest_digest)};
  }

  auto operator<=>(const Reference&) const = default;
};

/// "sha256:" and 64 hexadecimal digits. Registries use no other kind in practice.
bool is_digest(std::string_view text);

}  // namespace slipway::oci
