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
  /// The bytes of one field. Those of a message are its fields', joined.
  static std::string field(std::uint64_t number, const std::string& text_or_message);
  static std::string field(std::uint64_t number, std::uint64_t value);

  /// The strings or messages of a repeated field.
  std::vector<std::string> texts(std::uint64_t field) const;
  std::string text(std::uint64_t field) const;
  std::uint64_t number(std::uint64_t field) const;
  std::map<std::string, std::string> text_map(std::uint64_t field) const;

 private:
  std::map<std::uint64_t, std::vector<std::string>> texts_;
  std::map<std::uint64_t, std::uint64_t> numbers_;
};

}  // namespace slipway::cluster
