#include "slipway/scorecard/checks/cel/cel.hpp"

#include "support/basics.hpp"

namespace slipway::test {
namespace {

std::string problem_of(const std::string& rule) {
  return error_of([&] { scorecard::check_cel_rule(rule); });
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(CelRule, WhatOlmCompilesPasses) {
  for (
      const auto* rule : {
          R"(properties.exists(p, p.type == "olm.package" && semver_compare(p.value.version, '1.0.0') >= 0))",
          "properties.all(p, p.value.package == 1 || p.value.package == null || p.value)",
          "properties.filter(p, p.type in ['a', 1]).exists_one(p, p.type.matches('('))",
          "properties.map(p, has(p.value), p.type).map(t, [t]) != []",
          "properties.exists(p, p.value.list.exists(x, x > 1.5) && dyn(p.value).all(k, k.startsWith('a')))",
          "true // it's fine.",
          R"(r"\" + """a"b""" + '\x41\101\u00e9' == string(b'\xff' + bR'\'))",
          "-9223372036854775808 < 0x10 && 18446744073709551615u > 1u && .5e3 < 1e4",
          "type(1) == int && type(duration('1s')) != google.protobuf.Duration",
          "(timestamp('2026-01-02T03:04:05Z') - timestamp(0)).getHours() % 2 == size([,] + [1,])",
          "{'a': [true]}.a[0] ? !!true : .properties[0]['a'] == {}",
      }) {
    EXPECT_EQ(problem_of(rule), "no error") << rule;
  }
}

TEST(CelRule, AFaultIsNamedWithItsColumn) {
  for (const auto& [rule, problem] : std::vector<std::pair<std::string, std::string>>{
           {"true and false", R"(column 6: expected an operator, not "and")"},
           {"true &&\n 'é' = 'a'", R"(line 2, column 6: "=" is no part)"},
           {"properties.exists(p, ", "column 22: expected a value, not the end"},
           {"'a' == 'open", "column 8: this string is not closed"},
           {R"('\d' == '')", "column 2: this is no valid escape"},
           {R"(b'\u0041' == b'')", "column 3: this is no valid escape"},
           {"9223372036854775808 > 0", "column 1: this number is too large"},
           {"properties[0].?type", "column 15: expected a field's name"},
           {"properties[0].in", "column 15: expected a field's name"},
           {"properties[0].`a-b`", "column 15"},
           {"properties.all(package, true)", R"(column 16: "package" is a reserved word)"},
           {"properties.all(p, true) && p", R"(column 28: there is no variable "p")"},
           {"properties.all(i, p, true)", R"(column 12: there is no method "all" with 3 arguments)"},
           {"properties.all(1, true)", "column 16: the first argument of all must name a variable"},
           {"properties.all(p, 1)", "column 19: expected bool, not int"},
           {"properties[0].value.all(x, true)", "column 15: a loop cannot take a value of type any"},
           {"'a'.lowerAscii() == 'a'", R"(column 5: there is no method "lowerAscii")"},
           {"'1'.semver_compare('2') == 0", R"(there is no method "semver_compare")"},
           {"has(properties)", "column 1: has takes a field"},
           {"properties.type == 'a'", R"(column 12: list(map(string, any)) has no field "type")"},
           {"1 == 1.0", R"(column 3: "==" does not take (int, double))"},
           {"properties[0].value[type] == 1", "column 21: a key cannot be type"},
           {"1 < 1.5", R"("<" does not take (int, double))"},
           {"'a' == null", R"("==" does not take (string, null))"},
           {"semver_compare('1', '2')", "the result must be bool, not int"},
           {"true ? properties[0].value : true", "the result must be bool, not any"},
       }) {
    EXPECT_THAT(problem_of(rule), HasSubstr(problem)) << rule;
  }
}

TEST(CelRule, ItsSizeIsBounded) {
  EXPECT_EQ(problem_of(repeated("(", 200) + "true" + repeated(")", 200)), "no error");
  EXPECT_EQ(problem_of("true" + repeated(" || true", 1000)), "no error");
  for (const auto* step : {"(", "[", "size(", "1+", "a.", "a?b:", "a||b&&c<d+e*-("}) {
    EXPECT_THAT(problem_of(repeated(step, 1000) + "a"), HasSubstr("nested more than 250 deep")) << step;
  }
  EXPECT_THAT(problem_of("[1]" + repeated(".map(x, {x: x})", 100)), HasSubstr("too large"));
  EXPECT_THAT(problem_of("true" + std::string(100'000, ' ')), HasSubstr("longer than"));
}

}  // namespace
}  // namespace slipway::test
