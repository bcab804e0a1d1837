#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/gotemplate/runtime/value.hpp"

namespace slipway::gotemplate {

struct Function {
  std::string_view name;
  /// A letter for each: `s`tring, `i`nt, `f`loat64, `b`ool, `l`ist, `d`ict, `t`ime or `a`ny. A `*` after the
  /// last lets it come any number of times.
  std::string_view parameters;
  /// Is given only arguments that fit the parameters.
  Value (*body)(Values);
  /// Other names for it, between spaces.
  std::string_view aliases;

  /// Throws an `Error` that starts with the name.
  Value call(std::span<Value> arguments) const;
  /// False if it may draw on chance or read the clock.
  bool is_repeatable() const;
  /// A number written in the template takes the type of its parameter where it can.
  Value fit_constant(std::size_t position, const Value& constant) const;
};

using Functions = std::vector<Function>;

/// Throws an `Error` that says why there is none.
const Function& find_function(std::string_view name, bool allow_environment);

/// Throws `Error` unless `arguments` fit `parameters`, which are spelled as a `Function`'s.
void check_arguments(std::string_view parameters, Values arguments);

// Each has a file of its own.
Functions built_in_functions();
Functions certificate_functions();
Functions cipher_functions();
Functions date_functions();
Functions dict_functions();
Functions encoding_functions();
Functions environment_functions();
Functions list_functions();
Functions logic_functions();
Functions number_functions();
Functions path_functions();
Functions random_functions();
Functions regex_functions();
Functions string_functions();
Functions url_functions();
Functions version_functions();
Functions word_functions();

}  // namespace slipway::gotemplate
