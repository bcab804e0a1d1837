#include "slipway/gotemplate/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "slipway/base/text/text.hpp"

namespace slipway::gotemplate {
namespace {

using Table = std::map<std::string_view, Function>;

Table table_of(std::initializer_list<Functions> groups) {
  Table table;
  for (const auto& group : groups) {
    for (auto function : group) {
      table.emplace(function.name, function);
      for (const auto alias : split(function.aliases, ' ')) {
        function.name = alias;
        table.emplace(alias, function);
      }
    }
  }
  return table;
}

bool is_left_out(std::string_view name) {
  return is_one_of(name, {"bcrypt", "derivePassword", "getHostByName", "htpasswd"});
}

Error unknown_function(std::string_view name, const Table& table) {
  const auto message = fmt::format("the function \"{}\" is not defined", name);
  if (is_one_of(name, {"fromYaml", "include", "lookup", "required", "toYaml", "tpl"})) {
    return Error{message, "it is Helm's own, and no part of Go's templates or of sprig"};
  }
  std::vector<std::string> names;
  for (const auto& entry : table) names.emplace_back(entry.first);
  const auto near = nearest(name.substr(0, 64), names);
  return Error{message, near ? fmt::format("did you mean \"{}\"?", *near) : ""};
}

char parameter_at(std::string_view parameters, std::size_t position) {
  if (parameters.ends_with('*')) return parameters[std::min(position, parameters.size() - 2)];
  return position < parameters.size() ? parameters[position] : 'a';
}

void check_type(char parameter, const Value& argument) {
  const auto require = [&](bool fits, std::string_view expected) {
    if (!fits) throw wrong_type(expected, argument);
  };
  switch (parameter) {
    case 's': return require(argument.is(Type::string), "string");
    case 'i': return require(argument.is(Type::integer), "int");
    case 'f': return require(argument.is(Type::float64), "float64");
    case 'b': return require(argument.is(Type::boolean), "bool");
    case 'l': return require(argument.is_list(), "a list");
    case 'd': return require(argument.is(Type::dict), "a dict");
    case 't': return require(type_name(argument) == "time.Time", "a time");
    default: return;
  }
}

}  // namespace

void check_arguments(std::string_view parameters, Values arguments) {
  const bool is_open = parameters.ends_with('*');
  const auto least = parameters.size() - (is_open ? 2 : 0);
  if (arguments.size() < least || (!is_open && arguments.size() > least)) {
    throw Error{fmt::format("expected {}{}, got {}", is_open ? "at least " : "", count_of(least, "argument"),
                            arguments.size())};
  }
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    check_type(parameter_at(parameters, at), arguments[at]);
    if (arguments[at].is(Type::string)) spend_on(arguments[at].text());
  }
}

Value Function::call(std::span<Value> arguments) const {
  try {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      if (parameter_at(parameters, at) == 'd' && arguments[at].is(Type::missing)) {
        arguments[at] = Dict::make();
      }
    }
    check_arguments(parameters, arguments);
    return body(arguments);
  } catch (Error& error) {
    error.add_context(name);
    throw;
  }
}

bool Function::is_repeatable() const {
  const auto begins_with = [this](std::string_view prefix) { return name.starts_with(prefix); };
  return std::ranges::none_of(std::array{"rand", "gen", "date", "htmlDate"}, begins_with) &&
         !is_one_of(name, {"shuffle", "uuidv4", "encryptAES", "now", "ago", "durationRound"});
}

Value Function::fit_constant(std::size_t position, const Value& constant) const {
  const char parameter = parameter_at(parameters, position);
  if (parameter == 'd' && constant.is_nil()) return {};
  if (parameter == 'f' && constant.is_integer()) return static_cast<double>(constant.integer());
  if (parameter == 'i' && constant.is(Type::float64)) {
    const double real = constant.real();
    if (real == std::trunc(real) && std::abs(real) < 0x1p63) return static_cast<std::int64_t>(real);
  }
  return constant;
}

const Function& find_function(std::string_view name, bool allow_environment) {
  static const auto always =
      table_of({built_in_functions(), certificate_functions(), cipher_functions(), date_functions(),
                dict_functions(), encoding_functions(), list_functions(), logic_functions(),
                number_functions(), path_functions(), random_functions(), regex_functions(),
                string_functions(), url_functions(), version_functions(), word_functions()});
  static const auto guarded = table_of({environment_functions()});

  if (const auto found = always.find(name); found != always.end()) return found->second;
  if (const auto found = guarded.find(name); found != guarded.end()) {
    if (allow_environment) return found->second;
    throw Error{fmt::format("the function \"{}\" is turned off, since it reads the environment", name)};
  }
  if (is_left_out(name)) throw Error{fmt::format("sprig's function \"{}\" is left out of Slipway", name)};
  throw unknown_function(name, always);
}

}  // namespace slipway::gotemplate
