#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace slipway {

/// Hashes a stream of bytes.
class Hasher {
 public:
  enum class Algorithm { sha256, sha512 };

  explicit Hasher(Algorithm algorithm);

  void add(std::string_view bytes);
  /// The digest, as raw bytes. Call it once.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// Raw bytes.
std::string sha256(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);

}  // namespace slipway
