#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/gotemplate/runtime/arena.hpp"

namespace slipway::gotemplate {

class Dict;
class Object;
class Value;

using Values = std::span<const Value>;

/// Go's types, as far as a template can come by them.
enum class Type {
  missing,  ///< What an absent key gives. Unlike nil it has fields, all of them missing.
  nil,
  boolean,
  integer,
  int64,
  uint8,
  uint64,
  float64,
  complex128,
  string,
  list,
  string_list,
  integer_list,
  list_list,
  dict,
  string_dict,
  object,
};

struct Complex {
  double real;
  double imaginary;
};

/// A small handle, valid while the `Arena` lives. Each accessor is for its own types only.
class Value {
 public:
  Value() : integer_{0} {}
  Value(bool flag) : type_{Type::boolean}, integer_{flag ? 1 : 0} {}
  Value(std::int64_t integer, Type type = Type::integer) : type_{type}, integer_{integer} {}
  Value(double real) : type_{Type::float64}, complex_{real, 0} {}
  Value(Complex complex) : type_{Type::complex128}, complex_{complex} {}
  /// Borrows `text`, which must outlive the rendering, as a part of another value does.
  Value(std::string_view text) : type_{Type::string}, text_{text} {}
  Value(const char* literal) : Value{std::string_view{literal}} {}
  Value(std::string text);
  /// Borrows `items`. Without an address they are Go's nil slice.
  Value(Values items, Type type) : type_{type}, items_{items} {}
  Value(Dict& dict, Type type = Type::dict) : type_{type}, dict_{&dict} {}
  Value(const Object& object) : type_{Type::object}, object_{&object} {}

  static Value nil() { return {std::int64_t{0}, Type::nil}; }

  Type type() const { return type_; }
  bool is(Type type) const { return type_ == type; }
  bool is_nil() const { return type_ <= Type::nil; }
  bool is_integer() const { return type_ >= Type::integer && type_ <= Type::uint64; }
  bool is_list() const { return type_ >= Type::list && type_ <= Type::list_list; }
  bool is_dict() const { return is(Type::dict) || is(Type::string_dict); }

  bool flag() const { return integer_ != 0; }
  std::int64_t integer() const { return integer_; }
  double real() const { return complex_.real; }
  Complex complex() const { return complex_; }
  std::string_view text() const { return text_; }
  Values items() const { return items_; }
  Dict& dict() const { return *dict_; }
  const Object& object() const { return *object_; }

 private:
  Type type_ = Type::missing;
  union {
    std::int64_t integer_;
    Complex complex_;
    std::string_view text_;
    Values items_;
    Dict* dict_;
    const Object* object_;
  };
};

/// Builds a list within the arena's limits.
class List {
 public:
  /// Makes room for `count` more items, or refuses at once.
  void expect(std::size_t count);
  void add(Value item);
  void add_all(Values items);

  std::span<Value> items() { return items_; }
  Value finish(Type type = Type::list);

 private:
  std::vector<Value> items_;
};

/// Shared by all values that refer to it, as a Go map is.
class Dict {
 public:
  static Dict& make();

  const Value* find(std::string_view key) const;
  /// Borrows `key`.
  void set(std::string_view key, Value value);
  void erase(std::string_view key) { entries_.erase(key); }

  std::size_t size() const { return entries_.size(); }
  /// A copy in key order, so the dict may change meanwhile.
  std::vector<std::pair<std::string_view, Value>> entries() const;

 private:
  std::map<std::string_view, Value> entries_;
};

/// A Go struct: the context, a time or a version.
class Object {
 public:
  virtual ~Object() = default;

  virtual std::string_view type_name() const = 0;
  virtual std::string text() const = 0;
  /// What stands for it in JSON.
  virtual Value plain() const { return text(); }
  /// Reads a field or calls a method. Throws `Error`.
  virtual Value member(std::string_view name, Values arguments) const = 0;
};

/// As `%T` prints it.
std::string_view type_name(const Value& value);
/// Whether `if` takes it.
bool is_true(const Value& value);
/// As reflect.DeepEqual.
bool deep_equal(const Value& left, const Value& right);

Error wrong_type(std::string_view expected, const Value& given);
Error no_such_field(std::string_view name, std::string_view type);

}  // namespace slipway::gotemplate
