#include <rapidcheck.h>

#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/write/unified_diff.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

std::string joined(const std::vector<std::string>& pieces) {
  const auto chosen = *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces));
  return join(chosen, "");
}

/// What patch(1) does, refusing a hunk whose context does not match.
std::string patched(const std::string& before, const std::string& diff) {
  const auto old_lines = split(before, '\n');
  std::string after;
  std::size_t next = 0;
  const auto copy_until = [&](std::size_t end) {
    for (; next < end; ++next) after.append(old_lines.at(next)).append("\n");
  };
  for (const auto line : split(diff, '\n')) {
    if (line.starts_with("@@")) {
      const auto range = cut(cut(line.substr(4), " ").before, ",");
      copy_until(parse_integer(range.before).value() - (range.after == "0" ? 0 : 1));
    } else if (!line.empty()) {
      if (line[0] != '+') RC_ASSERT(old_lines.at(next++) == line.substr(1));
      if (line[0] != '-') after.append(line.substr(1)).append("\n");
    }
  }
  copy_until(std::ranges::count(before, '\n'));
  return after;
}

TEST(YamlWriter, SortsKeysAndQuotesWhatWouldChangeType) {
  EXPECT_EQ(document::to_yaml(parse_json(R"({"b":["on",1.5,"1",null,{}],"a":"x\ny\n"})")),
            "a: |\n  x\n  y\nb:\n- \"on\"\n- 1.5\n- \"1\"\n- null\n- {}\n");
}

TEST(YamlWriter, CanKeepTheOrderOfKeys) {
  EXPECT_EQ(document::to_yaml(parse_json(R"({"b":{"z":1,"x":2},"a":3})"), document::KeyOrder::given),
            "b:\n  z: 1\n  x: 2\na: 3\n");
}

TEST(YamlWriter, AnyTextReadsBack) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::scale(
        0.08, rc::gen::exec([] {
          return joined({"no", "1", ".", " ", "\n", ": ", "#", "---", "<<", "\t", "é", "'", "\"", "\r", "~"});
        }));
    Json value;
    set_at(value, {text, "v"}, Json(text));
    RC_ASSERT(to_json(document::read_values(document::to_yaml(value), "f").at(0)) == to_json(value));
  }));
}

TEST(JsonWriter, IndentsAndPrintsDoublesPlainly) {
  EXPECT_EQ(to_pretty_json(parse_json(R"({"a":[1.5,{}],"b":"x"})")),
            "{\n  \"a\": [\n    1.5,\n    {}\n  ],\n  \"b\": \"x\"\n}\n");
}

TEST(UnifiedDiff, ShowsThreeLinesOfContext) {
  EXPECT_EQ(document::unified_diff("1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6\n"),
            "@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n");
  EXPECT_EQ(document::unified_diff("", "a\n"), "@@ -0,0 +1,1 @@\n+a\n");
  EXPECT_EQ(document::unified_diff("a\n", "a\n"), "");
}

TEST(UnifiedDiff, TurnsBeforeIntoAfter) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<std::string> lines{"a\n", "a\n", "a\n", "a\n", "b\n", "c\n"};
    const auto before = joined(lines);
    const auto after = joined(lines);
    RC_ASSERT(patched(before, document::unified_diff(before, after)) == after);
  }));
}

}  // namespace
}  // namespace slipway::test
