#include "slipway/cluster/cri/protobuf.hpp"

#include "slipway/base/error.hpp"

namespace slipway::cluster {
namespace {

enum WireType : std::uint8_t { varint = 0, eight_bytes = 1, delimited = 2, four_bytes = 5 };

constexpr auto damaged = "a protobuf message is damaged";

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Error{damaged};
  const auto taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(take(bytes, 1).front());
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  throw Error{damaged};
}

std::string as_varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

}  // namespace

Protobuf::Protobuf(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto key = take_varint(bytes);
    const auto field = key >> 3;
    switch (key & 7) {
      case varint: numbers_[field] = take_varint(bytes); break;
      case delimited: texts_[field].emplace_back(take(bytes, take_varint(bytes))); break;
      case eight_bytes: take(bytes, 8); break;
      case four_bytes: take(bytes, 4); break;
      default: throw Error{damaged};
    }
  }
}

std::string Protobuf::field(std::uint64_t number, const std::string& text_or_message) {
  return as_varint((number << 3) | delimited) + as_varint(text_or_message.size()) + text_or_message;
}

std::string Protobuf::field(std::uint64_t number, std::uint64_t value) {
  return as_varint((number << 3) | varint) + as_varint(value);
}

std::vector<std::string> Protobuf::texts(std::uint64_t field) const {
  return texts_.contains(field) ? texts_.at(field) : std::vector<std::string>{};
}

std::string Protobuf::text(std::uint64_t field) const {
  return texts_.contains(field) ? texts_.at(field).back() : "";
}

std::uint64_t Protobuf::number(std::uint64_t field) const {
  return numbers_.contains(field) ? numbers_.at(field) : 0;
}

std::map<std::string, std::string> Protobuf::text_map(std::uint64_t field) const {
  std::map<std::string, std::string> map;
  for (const auto& bytes : texts(field)) {
    const Protobuf entry{bytes};
    map[entry.text(1)] = entry.text(2);
  }
  return map;
}

}  // namespace slipway::cluster
