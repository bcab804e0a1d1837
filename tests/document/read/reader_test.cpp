#include <fmt/core.h>

#include "slipway/document/read/document.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

std::string as_json(const std::string& text, const document::ReadOptions& options = {}) {
  std::string lines;
  for (const auto& value : document::read_values(text, "f", options)) lines += to_json(value);
  return lines;
}

std::string refusal(const std::string& text) {
  return error_of([&] { as_json(text); });
}

TEST(Reader, KeepsInputThatKubectlLoses) {
  EXPECT_EQ(as_json("a: 1\n--- # x\nb: 2\n"), R"({"a":1}{"b":2})");
  const std::string filler(4096 - 3, 'x');
  EXPECT_EQ(as_json("a: 1\nb: " + filler), R"({"a":1,"b":")" + filler + "\"}");
  EXPECT_THAT(refusal("a: 1\n...\nb: 2\n"), StartsWith("f:3: "));
  EXPECT_EQ(as_json("a: 1\n...\n---\nb: 2\n"), R"({"a":1}{"b":2})");
}

TEST(Reader, TakesFilesAsPeopleSaveThem) {
  for (const auto* text : {"a: 1\r\n---\r\n\r\n---\r\nb: |\r\n  x\r\n", "a: 1\r---\rb: |\r  x\r",
                           "---\n# none\n---\nnull\n---\na: 1\n---\nb: |\n  x",
                           "\xEF\xBB\xBF"
                           "a: 1\n\xEF\xBB\xBF---\n\xEF\xBB\xBF"
                           "b: |\n  x\n"}) {
    EXPECT_EQ(as_json(text), R"({"a":1}{"b":"x\n"})") << text;
  }
  EXPECT_EQ(as_json(std::string{"\xFF\xFE"
                                "a\0:\0 \0001\0",
                                10}),
            R"({"a":1})");
}

TEST(Reader, CanKeepScalarsAsText) {
  EXPECT_EQ(as_json("a: [1.10, yes, 010, .inf, ~, '']\non: !!int 0x1\n1.0:\n", {.scalars_as_text = true}),
            R"({"a":["1.10","yes","010",".inf",null,""],"on":"0x1","1.0":null})");
  EXPECT_EQ(as_json(R"({"a": [1.10, 1e999, -0, true, null]})", {.scalars_as_text = true}),
            R"({"a":["1.10","1e999","-0","true",null]})");
}

TEST(Reader, NamesTheLineOfEachMistake) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a: 1\n---\nb: 1\n c: 2\n", "f:4: not valid YAML"},
      {"a: 1\nb\nc: 2\n", "f:2: not valid YAML: could not find expected ':'"},
      {"a: 1\nb: \"open\nc: 2\n", "f:2: not valid YAML"},
      {"a: 1\nb: [1,\n", "f:2: not valid YAML"},
      {"a:\n\tb: 1\n", "f:2: not valid YAML"},
      {"a: 1\n--- b: 2\n", "f:2: only a comment may follow"},
      {"%YAML 1.1\n---\na: 1\n", "f:1: not valid YAML"},
      {"a: 1\nb: .inf\n", "f:2: JSON has no infinity"},
      {"a: 1\n~: 2\n", "f:2: a key cannot be null"},
      {"a: 1\nb: {{ .Value }}\n", "f:2: a key cannot be a mapping"},
      {"a: &x 1\n---\nb: *x\n", "f:3: no anchor &x"},
      {"a: &x\n  b: *x\n", "f:2: the alias *x stands inside its own anchor"},
      {"a:\n  <<: 1\n", "f:2: \"<<\" takes a mapping"},
      {"a: 1\nb: !!int x\n", "f:2: this value is no !!int"},
      {"a: !!binary /w==\n", "f:1: this !!binary value is not UTF-8"},
      {"a: 1\nb: caf\xE9\n", "f:2: this is not UTF-8 text"},
      {"a: 1\nb: \x01\n", "f:2: control characters"},
      {"{\"a\": 1}\n{\"b\":\n}\n", "f:3: not valid JSON"},
      {"{\"a\": 1,\n \"a\": 2}", "f:2: the key \"a\" is also on line 1"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(refusal(text), StartsWith(expected)) << text;
}

TEST(Reader, NamesWhatCameWithTextFromAWebPage) {
  EXPECT_THAT(refusal("a:\u00a0b\nc: d\n"), HasSubstr("no-break space"));
  EXPECT_THAT(refusal("```yaml\na: b\n```\n"), HasSubstr("Markdown"));
}

TEST(Reader, ARepeatedKeyIsAnErrorOrAWarning) {
  EXPECT_THAT(refusal("a: secret\nb: 2\na: 3\n"),
              AllOf(StartsWith("f:3: the key \"a\" is also on line 1"), Not(HasSubstr("secret"))));
  EXPECT_THAT(refusal("on: 1\nyes: 2\n"), StartsWith("f:2: the key \"true\""));

  ProgressLog log;
  EXPECT_EQ(as_json("a: 1\na: 1\n", {.progress = log.progress()}), R"({"a":1})");
  EXPECT_EQ(log.text(), "f:2: the key \"a\" is also on line 1, with the same value\n");
  EXPECT_EQ(as_json("a: 1\na: 3\n", {.allow_duplicate_keys = true}), R"({"a":3})");
}

TEST(Reader, AMergeThatOverwritesAWrittenKeyWarns) {
  ProgressLog log;
  EXPECT_EQ(as_json("<<: {a: 1}\na: 2\n", {.progress = log.progress()}), R"({"a":2})");
  EXPECT_EQ(log.text(), "");
  EXPECT_EQ(as_json("a: 2\n<<: {a: 1}\n", {.progress = log.progress()}), R"({"a":1})");
  EXPECT_THAT(log.text(), HasSubstr("overwrites the key \"a\" on line 1"));
}

TEST(Reader, ReadsJsonAsJson) {
  EXPECT_EQ(as_json("{\n\t\"a\": \"\\ud83d\\ude00\\/\"}{\"b\": 1.0}"), R"({"a":"😀/"}{"b":1})");
  EXPECT_EQ(as_json("{\"a\": 1}\n---\n{b: yes}\n"), R"({"a":1}{"b":true})");
  EXPECT_EQ(document::read_values(R"({"a": 0.30000000000000004})", "f").at(0).at("a"), 0.1 + 0.2);
}

TEST(Reader, KnowsTheLineOfEveryKey) {
  for (const auto* text :
       {"# c\na:\n  b:\n    - x\n    - c: 1\n", "{\n\"a\": {\n\"b\": [\n\"x\",\n{\"c\": 1}]}}"}) {
    std::vector<int> lines;
    document::read_documents(text, "f", {}, [&](const document::Node& root) {
      lines = {root["a"].location().line, root["a"]["b"].location().line,
               root["a"]["b"].elements().at(1)["c"].location().line};
    });
    EXPECT_THAT(lines, ElementsAre(2, 3, 5)) << text;
  }
}

TEST(Reader, GoesOnAfterABadDocumentWhenAsked) {
  std::vector<std::string> errors;
  const auto read = as_json("a: [\n---\nb: 1\n---\nc: .nan\n",
                            {.on_error = [&](const Error& error) { errors.push_back(error.message()); }});
  EXPECT_EQ(read, R"({"b":1})");
  EXPECT_THAT(errors, ElementsAre(StartsWith("f:1:"), StartsWith("f:5:")));
}

TEST(Reader, RefusesPastItsLimits) {
  const auto nested = [](std::size_t depth) {
    return "{\"a\": " + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  for (const std::string prefix : {"", "# as YAML\n"}) {
    EXPECT_EQ(refusal(prefix + nested(1000)), "no error");
    EXPECT_THAT(refusal(prefix + nested(1001)), HasSubstr("limit of 1000 levels"));
    EXPECT_THAT(refusal(prefix + nested(100'000)), HasSubstr("limit of 1000 levels"));
  }
  std::string laughs = "l0: &l0 " + std::string(10'000, 'x') + "\n";
  for (int i = 1; i < 30; ++i) laughs += fmt::format("l{0}: &l{0} [*l{1}, *l{1}, *l{1}]\n", i, i - 1);
  EXPECT_THAT(refusal(laughs), HasSubstr("expand past the limit of 64 MiB"));
}

}  // namespace
}  // namespace slipway::test
