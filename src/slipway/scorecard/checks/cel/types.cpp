#include "slipway/scorecard/checks/cel/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "slipway/base/text/text.hpp"

namespace slipway::scorecard::cel {
namespace {

// A line is some functions, and then each way to call them as ARGUMENTS:RESULT. A and B stand for any type,
// "list" is a list of A, and "map" a map from A to B. Where an argument is open, the first that fits counts.
constexpr std::string_view library = R"(
? = bool,A,A:A
! = bool:bool
== != = A,A:bool
< <= > >= = bool,bool:bool int,int:bool uint,uint:bool double,double:bool string,string:bool bytes,bytes:bool
< <= > >= = timestamp,timestamp:bool duration,duration:bool
+ = bytes,bytes:bytes
+ - * / = double,double:double
+ - = duration,duration:duration
+ = duration,timestamp:timestamp timestamp,duration:timestamp
+ - * / % = int,int:int
+ = list,list:list string,string:string
- = timestamp,duration:timestamp timestamp,timestamp:duration double:double int:int
+ - * / % = uint,uint:uint
[ = list,int:A map,A:B
in = A,list:bool A,map:bool
size .size = bytes:int list:int map:int string:int
type = A:type
dyn = A:dyn
bool = bool:bool string:bool
bytes = bytes:bytes string:bytes
double = double:double int:double string:double uint:double
duration = duration:duration int:duration string:duration
int = int:int double:int duration:int string:int timestamp:int uint:int
string = string:string bool:string bytes:string double:string duration:string int:string timestamp:string
string = uint:string
timestamp = timestamp:timestamp int:timestamp string:timestamp
uint = uint:uint double:uint int:uint string:uint
.contains .startsWith .endsWith .matches matches = string,string:bool
.getFullYear .getMonth .getDate = timestamp:int timestamp,string:int
.getDayOfYear .getDayOfMonth .getDayOfWeek = timestamp:int timestamp,string:int
.getHours .getMinutes .getSeconds .getMilliseconds = timestamp:int timestamp,string:int duration:int
semver_compare = any,any:int
)";

struct Overload {
  std::vector<Type> parameters;
  Type result;
};

/// What A and B stand for in one call.
using Bindings = std::map<std::string_view, Type>;

Type pattern_named(std::string_view name) {
  if (name == "list") return {name, {{"A"}}};
  return name == "map" ? Type{name, {{"A"}, {"B"}}} : Type{name};
}

Overload read_overload(std::string_view text) {
  const auto sides = cut(text, ":");
  Overload overload{.result = pattern_named(sides.after)};
  for (const auto name : split(sides.before, ',')) overload.parameters.push_back(pattern_named(name));
  return overload;
}

const auto& functions() {
  static const auto all = [] {
    std::map<std::string_view, std::vector<Overload>> table;
    for (const auto line : split(library, '\n')) {
      const auto sides = cut(line, " = ");
      for (const auto name : split(sides.before, ' ')) {
        for (const auto text : split(sides.after, ' ')) table[name].push_back(read_overload(text));
      }
    }
    return table;
  }();
  return all;
}

bool is_variable(const Type& pattern) {
  return pattern.name == "A" || pattern.name == "B";
}

bool matches(const Type& pattern, const Type& actual, Bindings& bindings) {
  if (is_variable(pattern)) {
    auto& bound = bindings.emplace(pattern.name, actual).first->second;
    const auto common = common_type(actual, bound);
    if (common) bound = *common;
    return common.has_value();
  }
  if (pattern.parts.empty() || pattern.name != actual.name) return common_type(pattern, actual).has_value();
  for (std::size_t index = 0; index < pattern.parts.size(); ++index) {
    if (!matches(pattern.parts[index], actual.parts[index], bindings)) return false;
  }
  return true;
}

Type filled(Type pattern, const Bindings& bindings) {
  if (is_variable(pattern)) return bindings.contains(pattern.name) ? bindings.at(pattern.name) : Type{"open"};
  for (auto& part : pattern.parts) part = filled(part, bindings);
  return pattern;
}

std::optional<Type> result_of(const Overload& overload, const std::vector<Type>& arguments) {
  if (overload.parameters.size() != arguments.size()) return std::nullopt;
  Bindings bindings;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (!matches(overload.parameters[index], arguments[index], bindings)) return std::nullopt;
  }
  return filled(overload.result, bindings);
}

}  // namespace

std::size_t Type::size() const {
  std::size_t count = 1;
  for (const auto& part : parts) count += part.size();
  return count;
}

std::string Type::to_string() const {
  if (parts.empty()) return std::string{name == "open" ? "dyn" : name};
  return fmt::format("{}({}{})", name, parts[0].to_string(),
                     parts.size() > 1 ? ", " + parts[1].to_string() : "");
}

std::optional<Type> common_type(const Type& first, const Type& second) {
  if (first.name == "open" || second.name == "open") return first.name == "open" ? second : first;
  if (first.fits_all() || second.fits_all()) return first.fits_all() ? first : second;
  if (first.name != second.name) {
    const auto is_nullable = [](const Type& type) {
      return is_one_of(type.name, {"null", "duration", "timestamp"});
    };
    const bool fits =
        (first.name == "null" && is_nullable(second)) || (second.name == "null" && is_nullable(first));
    return fits ? std::optional{second} : std::nullopt;
  }
  Type common{first.name};
  for (std::size_t index = 0; index < first.parts.size(); ++index) {
    auto part = common_type(first.parts[index], second.parts[index]);
    if (!part) return std::nullopt;
    common.parts.push_back(std::move(*part));
  }
  return common;
}

bool is_function(std::string_view name) {
  return functions().contains(name);
}

std::optional<Type> result_of(std::string_view function, const std::vector<Type>& arguments) {
  const bool has_open = std::ranges::count(arguments, "open", &Type::name) > 0;
  std::optional<Type> found;
  for (const auto& overload : functions().at(function)) {
    const auto result = result_of(overload, arguments);
    if (!result) continue;
    found = !found || (found == result && result->name != "open") ? *result : Type{"dyn"};
    if (has_open) break;
  }
  return found;
}

}  // namespace slipway::scorecard::cel
