#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace slipway::cluster {

/// A protobuf message's fields, by their numbers. One that is absent reads as empty or 0.
class Protobuf {
 public:
  /// Throws `Error`.
  explicit Protobuf(std::string_view bytes);
  /// The bytes of a message whose field 1 is this string or message.
  static std::string of_first_field(const std::string& content);

  /// The strings or messages of a repeated field.
  std::vector<std::string> texts(std::uint64_t field) const;
  std::string text(std::uint64_t field) const;
  std::uint64_t number(std::uint64_t field) const;

 private:
  std::map<std::uint64_t, std::vector<std::string>> texts_;
  std::map<std::uint64_t, std::uint64_t> numbers_;
};

}  // namespace slipway::cluster
