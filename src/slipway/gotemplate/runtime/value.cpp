#include "slipway/gotemplate/runtime/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace slipway::gotemplate {
namespace {

constexpr std::size_t bytes_per_entry = 96;

std::string_view kept_text(std::string text) {
  check_text_size(text.size());
  claim(text.size());
  text.shrink_to_fit();
  return keep(std::move(text));
}

bool equal_objects(const Object& left, const Object& right) {
  const auto left_text = left.text();
  const auto right_text = right.text();
  spend_on(left_text);
  spend_on(right_text);
  return left.type_name() == right.type_name() && left_text == right_text;
}

bool equal_dicts(const Dict& left, const Dict& right) {
  if (&left == &right) return true;
  if (left.size() != right.size()) return false;
  for (const auto& [key, value] : left.entries()) {
    const auto* other = right.find(key);
    if (other == nullptr || !deep_equal(value, *other)) return false;
  }
  return true;
}

bool equal_lists(Values left, Values right) {
  if ((left.data() == nullptr) != (right.data() == nullptr)) return false;
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), deep_equal);
}

}  // namespace

Value::Value(std::string text) : Value{kept_text(std::move(text))} {}

void List::expect(std::size_t count) {
  if (count <= items_.capacity() - items_.size()) return;
  claim(count, sizeof(Value));
  items_.reserve(items_.size() + count);
}

void List::add(Value item) {
  if (items_.size() == items_.capacity()) expect(items_.size() + 1);
  items_.push_back(item.is_nil() ? Value::nil() : item);
}

void List::add_all(Values items) {
  for (const auto& item : items) add(item);
}

Value List::finish(Type type) {
  items_.reserve(1);  // an empty list is not nil
  return {Values{keep(std::move(items_))}, type};
}

Dict& Dict::make() {
  return keep(Dict{});
}

const Value* Dict::find(std::string_view key) const {
  spend_on(key);
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

void Dict::set(std::string_view key, Value value) {
  spend_on(key);
  if (entries_.insert_or_assign(key, value.is_nil() ? Value::nil() : value).second) claim(bytes_per_entry);
}

std::vector<std::pair<std::string_view, Value>> Dict::entries() const {
  spend(size());
  return {entries_.begin(), entries_.end()};
}

std::string_view type_name(const Value& value) {
  static constexpr std::array names{"<nil>",
                                    "<nil>",
                                    "bool",
                                    "int",
                                    "int64",
                                    "uint8",
                                    "uint64",
                                    "float64",
                                    "complex128",
                                    "string",
                                    "[]interface {}",
                                    "[]string",
                                    "[]int",
                                    "[][]interface {}",
                                    "map[string]interface {}",
                                    "map[string]string"};
  return value.is(Type::object) ? value.object().type_name()
                                : names.at(static_cast<std::size_t>(value.type()));
}

bool is_true(const Value& value) {
  if (value.is_list()) return !value.items().empty();
  if (value.is_dict()) return value.dict().size() != 0;
  switch (value.type()) {
    case Type::string: return !value.text().empty();
    case Type::float64:
    case Type::complex128: return value.real() != 0 || value.complex().imaginary != 0;
    case Type::object: return true;
    default: return value.integer() != 0;
  }
}

bool deep_equal(const Value& left, const Value& right) {
  const Nested nested;
  spend();
  if (left.is_nil() && right.is_nil()) return true;
  if (left.type() != right.type()) return false;
  if (left.is_list()) return equal_lists(left.items(), right.items());
  if (left.is_dict()) return equal_dicts(left.dict(), right.dict());
  switch (left.type()) {
    case Type::string: spend_on(left.text()); return left.text() == right.text();
    case Type::float64:
    case Type::complex128:
      return left.real() == right.real() && left.complex().imaginary == right.complex().imaginary;
    case Type::object: return equal_objects(left.object(), right.object());
    default: return left.integer() == right.integer();
  }
}

Error wrong_type(std::string_view expected, const Value& given) {
  const bool needs_conversion = expected == "int" && (given.is_integer() || given.is(Type::float64));
  return Error{fmt::format("expected {}, got {}", expected, given.is_nil() ? "no value" : type_name(given)),
               needs_conversion ? "convert it with int" : ""};
}

Error no_such_field(std::string_view name, std::string_view type) {
  return Error{fmt::format("{} has no field {}", type, name)};
}

}  // namespace slipway::gotemplate
