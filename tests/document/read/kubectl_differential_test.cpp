// The real kubectl and Slipway must read the same YAML to the same JSON.

#include <fmt/core.h>

#include <random>

#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "support/basics.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

std::string object_with(std::string_view fields) {
  return fmt::format("---\napiVersion: t/v1\nkind: T\nmetadata: {{name: t}}\n{}\n", fields);
}

std::vector<Json> read_by_kubectl(const std::string& text) {
  // Removing a label that is not there changes nothing, and needs no server.
  auto objects = document::read_values(
      kubectl({"label", "--local", "-f", "-", "-o", "json", "absent-"}, text), "kubectl's output");
  for (auto& object : objects) {
    if (members_at(object, {"metadata", "labels"}).empty()) erase_at(object, {"metadata", "labels"});
  }
  return objects;
}

void expect_same_reading(const std::string& text, const std::vector<std::string>& names = {}) {
  const auto ours = document::read_values(text, "input");
  const auto theirs = read_by_kubectl(text);
  ASSERT_EQ(ours.size(), theirs.size());
  ASSERT_FALSE(ours.empty());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    EXPECT_TRUE(ours[i] == theirs[i])
        << (names.empty() ? "" : names[i]) << "\nours:   " << to_json(ours[i]).substr(0, 300)
        << "\ntheirs: " << to_json(theirs[i]).substr(0, 300);
  }
}

void expect_same_fields(const std::vector<std::string>& cases) {
  std::string text;
  for (const auto& fields : cases) text += object_with(fields);
  expect_same_reading(text, cases);
}

TEST(SameAsKubectl, Scalars) {
  std::vector<std::string> cases;
  constexpr std::string_view scalars =
      "y Y yes Yes YES yEs on On ON oN true True TRUE tRUE n N no No NO off Off OFF false False FALSE ~ null "
      "Null NULL nULL "
      "0 -0 +0 00 1_000 1__0 _1 0644 0o644 0O17 089 0x1F 0X1f -0x1F 0x 0b101 -0b101 0b-1 0b2 1e3 1E3 1e-3 "
      "1e+3 1e 1.0 1.10 -0.0 1. .5 -.5 . "
      ".5_0 ._5 1e21 1e20 1e18 1.2345678901234567e18 1e400 1e-400 9223372036854775807 9223372036854775808 "
      "-9223372036854775808 "
      "-9223372036854775809 18446744073709551615 18446744073709551616 0xFFFFFFFFFFFFFFFF 0.1 "
      "0.30000000000000004 12:30 1:2:3 2001-12-14 "
      "2001-12-14T21:59:43.10Z 1.2.3 = << inf nan Infinity +inf 0x1p3 1,000 '1' \"yes\" é 😀";
  for (const auto scalar : split(scalars, ' ')) cases.push_back(fmt::format("v: {}", scalar));
  for (const auto* key : {"on", "n", "0x10", "1.0", "1.10", "1e6", "100000.5", "0.00001", "123456789.0",
                          ".inf", "-.inf", "2001-12-14", "'on'", "010"}) {
    cases.push_back(fmt::format("m: {{{} : 1}}", key));
  }
  expect_same_fields(cases);
}

TEST(SameAsKubectl, Structures) {
  expect_same_fields({
      "v:",
      "v: [!!str 1, !!int '2', !!float 3, !!bool 'yes', !!null '']",
      "v: [!!binary aGk=, !custom 4, ! 5, !!timestamp 2001-12-14]",
      "v: |\n  a\n\n   b\n\nw: >-\n  a\n  b\n\n  c\nx: |+\n  a\n\n",
      "v: |\n  text\n  --- not a separator\n  # not a comment",
      R"(v: "\t\x41\u00e9\U0001F600\N\_\0 \e")",
      "v: 'it''s\n  folded\n\n  here'\nw: plain\n  too",
      "a: &a {p: 1, q: 2}\nb: &b {q: 3, r: 4}\nc: {<<: [*a, *b], r: 5}\nd: {q: 0, <<: *a}",
      "a: &a {p: 1, q: 2}\nb: &b {q: 3, r: 4}\ne: {'<<': *a}\nf: {<<: *a, <<: *b}",
      "a: &s text\nb: [*s, &s other, *s]\n*s : as key",
      "v: [[], {}, [[1]], {a: [b: c]}, ? k : v]",
      "v:\n- - 1\n  - 2\n-\n- ? a\n  : b",
      "v: !!set {a, b}",
  });
}

TEST(SameAsKubectl, SeededNumberLikeScalars) {
  constexpr std::string_view alphabet = "000111789__..++--eExXobBa:";
  std::mt19937 random{7};
  std::vector<std::string> cases;
  while (cases.size() < 3000) {
    std::string scalar;
    for (auto length = 1 + random() % 7; length > 0; --length) scalar += alphabet[random() % alphabet.size()];
    if (scalar == "-" || scalar.ends_with(':')) continue;  // syntax, not a scalar
    cases.push_back(fmt::format("v: {}", scalar));
  }
  expect_same_fields(cases);
}

TEST(SameAsKubectl, StreamsAndEncodings) {
  const auto one = object_with("v: |\n  last");
  expect_same_reading("# top\n---\n---\nnull\n" + one + "---   \n" + one.substr(4, one.size() - 5));
  expect_same_reading(
      "\xEF\xBB\xBF"
      "apiVersion: t/v1\r\nkind: T\r\nmetadata: {name: t}\r\nv: |\r\n  a\r\n  b\r\n");
  std::string wide = "\xFF\xFE";
  for (const char letter : one) wide += {letter, '\0'};
  expect_same_reading(wide);
  const std::string json =
      R"({"apiVersion":"t/v1","kind":"T","metadata":{"name":"t"},"v":["\ud83d\ude00",1.0,1e2,12345678901234567890,"yes"]})";
  expect_same_reading(json + "\n" + json + json);
}

TEST(SameAsKubectl, Refusals) {
  for (const auto* fields :
       {"v: .inf", "v: .NaN", "~: 1", "[a]: 1", "v: *none", "v: &a [*a]", "v: !!int x", "v: !!binary '@'",
        "v: {<<: 1}", "v: 1\n--- x", "v: a: b", "v: 'open", "\tv: 1"}) {
    EXPECT_THROW(document::read_values(object_with(fields), "input"), Error) << fields;
    EXPECT_THROW(read_by_kubectl(object_with(fields)), Error) << fields;
  }
}

TEST(SameAsKubectl, RealManifests) {
  const auto root = real_data("manifests");
  if (!root) GTEST_SKIP() << "the real manifests are not beside the checkout";
  std::string all;
  for (const auto* set : {"knative-serving-crds", "knative-eventing-crds", "gateway-api-standard/standard",
                          "kong-ingress-install", "metallb-install"}) {
    for (const auto& file : list_directory(*root / set)) all += "\n---\n" + read_file(file);
  }
  expect_same_reading(all);
}

}  // namespace
}  // namespace slipway::test
