#pragma once

#include <limits>

#include "slipway/document/json.hpp"

namespace slipway {

/// Reads an object that Slipway itself has stored or sent, strictly: a member that is missing or of another
/// type is an `Error` that names it. The lookups of json.hpp are for what others write, and would read it as
/// empty.
///
/// The value must outlive this object.
class Fields {
 public:
  explicit Fields(const Json& value) : Fields{value, {}} {}
  explicit Fields(Json&&) = delete;

  bool has(std::string_view key) const { return object_->contains(key); }
  std::vector<std::string> keys() const;

  /// Of any type.
  const Json& value(std::string_view key) const;
  std::string text(std::string_view key) const;
  bool flag(std::string_view key) const;
  /// A whole number from 0 to `most`.
  std::int64_t count(std::string_view key,
                     std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// Zero stands for none.
  int port(std::string_view key) const { return static_cast<int>(count(key, 65535)); }
  std::vector<std::string> texts(std::string_view key) const;
  StringMap text_map(std::string_view key) const;
  Fields object(std::string_view key) const;
  std::vector<Fields> objects(std::string_view key) const;

  /// Throws unless the member "formatVersion" is `known`.
  void require_format(int known) const;

 private:
  Fields(const Json& value, std::string path);

  std::string path_of(std::string_view key) const;
  const JsonArray& list(std::string_view key) const;

  const JsonObject* object_;
  std::string path_;
};

}  // namespace slipway
