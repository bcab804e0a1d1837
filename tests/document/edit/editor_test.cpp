#include <rapidcheck.h>

#include <limits>

#include "document/random_yaml.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_editor.hpp"
#include "slipway/document/read/document.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using document::YamlEditor;
using document::YamlPath;

Json value_of(const std::string& text) {
  const auto values = document::read_values(text, "f");
  return values.empty() ? Json() : values.at(0);
}

/// `wanted` is YAML too.
std::string assigned(const std::string& text, const std::string& wanted) {
  YamlEditor editor{text, "f"};
  editor.assign(value_of(wanted));
  return editor.bytes();
}

std::string moved(const std::string& text, const YamlPath& from, const YamlPath& to) {
  YamlEditor editor{text, "f"};
  editor.move(from, to);
  return editor.bytes();
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const auto unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(YamlEditor, KeepsTheBytesWhenNothingChanges) {
  for (const auto* text :
       {"", "# only", "a:   010 # c\r\nb: [ yes ]\n\n", "---\n---\na: 1\n...\n---", "{ \"a\":1 }"}) {
    EXPECT_EQ(assigned(text, text), text);
  }
  YamlEditor editor{"a: 0x2\n", "f"};
  editor.assign({{"a", 2.0}});
  EXPECT_EQ(editor.bytes(), "a: 0x2\n");
}

TEST(YamlEditor, KeepsEncodingAndLineEndings) {
  EXPECT_EQ(assigned("\uFEFFé: 😀 # ü\r\nb: 1\r\n", "{é: 😀, b: 2, c: [ö]}"),
            "\uFEFFé: 😀 # ü\r\nb: 2\r\nc:\r\n- ö\r\n");
  EXPECT_EQ(assigned("a: 1\rb: 2\r", "{a: 1, c: 3}"), "a: 1\rc: 3\r");
  EXPECT_EQ(assigned("a: 1\r\nb: 2\nc: 3\r\n", "{a: 1, b: 3, c: 3}"), "a: 1\r\nb: 3\nc: 3\r\n");
  EXPECT_EQ(assigned("a: 1", "{a: 1, b: 2}"), "a: 1\nb: 2");
  EXPECT_EQ(assigned("a: 1", R"({a: "x\n\n"})"), "a: |+\n  x\n\n");
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(assigned(utf16(u"\uFEFF# 😀\na: 1\n", big_endian), "a: é"),
              utf16(u"\uFEFF# 😀\na: é\n", big_endian));
  }
}

TEST(YamlEditor, KeepsMarkersAndEmptyDocuments) {
  EXPECT_EQ(assigned("# x\n---\nnull\n--- # y\na: 1\n...\n---\n# z\n", "{a: 1, b: 2}"),
            "# x\n---\nnull\n--- # y\na: 1\nb: 2\n...\n---\n# z\n");
}

TEST(YamlEditor, FillsAnEmptyFile) {
  EXPECT_EQ(assigned("", "a: {b: 1}"), "a:\n  b: 1\n");
  EXPECT_EQ(assigned("# head\n", "a: 1"), "# head\na: 1\n");
  EXPECT_EQ(assigned("---\r\n", "{a: 1, b: 2}"), "---\r\na: 1\r\nb: 2\r\n");
  EXPECT_EQ(assigned("# head\n{}\n", "{a: 1, b: 2}"), "# head\na: 1\nb: 2\n");
}

TEST(YamlEditor, RefusesWhatIsNotOneDocument) {
  EXPECT_THAT(error_of([] { YamlEditor("a: 1\n---\nb: 2\n", "f"); }), StartsWith("f:3: a second document"));
  EXPECT_THAT(error_of([] { YamlEditor("a: 1\n b: 2\n", "f"); }), StartsWith("f:2: not valid YAML"));
}

TEST(YamlEditor, ChangesAScalarInItsStyle) {
  EXPECT_EQ(
      assigned("a: 'x'  # 1\nb: \"x\" # 2\nc: x\nd: 0x10\ne: 'x'\n", "{a: it's, b: z, c: 'no', d: 16, e: 1}"),
      "a: 'it''s'  # 1\nb: \"z\" # 2\nc: \"no\"\nd: 0x10\ne: 1\n");
  EXPECT_EQ(assigned("a: 'x' # c\n", R"(a: "1\n2\n")"), "a: | # c\n  1\n  2\n");
  EXPECT_EQ(assigned("a: > # c\n  x\n\nb: 1\n", R"({a: "z\n", b: 1})"), "a: > # c\n  z\n\nb: 1\n");
  EXPECT_EQ(assigned("a: |- # c\n  x\n  # text\nb: 1\n", "{a: 2, b: 1}"), "a: 2 # c\nb: 1\n");
  EXPECT_EQ(assigned("a: one\n  two # c\nb:\n  x # d\n", "{a: z, b: z}"), "a: z # c\nb:\n  z # d\n");
  EXPECT_EQ(assigned("a: !!int 1\nb: !Ref x\n", "{a: z, b: z}"), "a: z\nb: !Ref z\n");
}

TEST(YamlEditor, PutsANewKeyAfterTheOneBeforeIt) {
  EXPECT_EQ(assigned("a: 1\n# about b\nb: 2\n", "{b: 2, c: 3, a: 1, d: 4}"),
            "a: 1\nd: 4\n# about b\nb: 2\nc: 3\n");
  EXPECT_EQ(assigned("a:\n  x: 1\n  # z: 2\n\nb: 2\n", "{a: {x: 1}, c: 3, b: 2}"),
            "a:\n  x: 1\n  # z: 2\nc: 3\n\nb: 2\n");
  EXPECT_EQ(assigned("# head\nb: 2\n", "{a: 1, b: 2}"), "# head\na: 1\nb: 2\n");
  EXPECT_EQ(assigned("# head\n\n# about b\nb: 2\n", "{a: 1, b: 2}"), "# head\n\na: 1\n# about b\nb: 2\n");
  EXPECT_EQ(assigned("m:\n  # about b\n  b: 2\n", "m: {a: 1, b: 2}"), "m:\n  a: 1\n  # about b\n  b: 2\n");
  EXPECT_EQ(assigned("- b: 2 # c\n", "- {a: 1, b: 2}"), "- a: 1\n  b: 2 # c\n");
}

TEST(YamlEditor, LaysOutNewContentLikeTheOld) {
  EXPECT_EQ(assigned("a: 1\n", "{a: 1, b: {z: [{q: 1, p: [2]}]}}"),
            "a: 1\nb:\n  z:\n  - q: 1\n    p:\n    - 2\n");
  EXPECT_EQ(assigned("a:\n    l:\n      - 1\n", "{a: {l: [1]}, b: {z: [2]}}"),
            "a:\n    l:\n      - 1\nb:\n    z:\n      - 2\n");
}

TEST(YamlEditor, LeavesTheOtherElementsAlone) {
  const std::string list = "- 'a' # 1\n# above\n- 'b' # 2\n- 'c' # 3\n";
  EXPECT_EQ(assigned(list, "[a, c]"), "- 'a' # 1\n# above\n- 'c' # 3\n");
  EXPECT_EQ(assigned(list, "[a, x, b, c]"), "- 'a' # 1\n- x\n# above\n- 'b' # 2\n- 'c' # 3\n");
  EXPECT_EQ(assigned(list, "[x, b, z]"), "- 'x' # 1\n# above\n- 'b' # 2\n- 'z' # 3\n");
  EXPECT_EQ(assigned("- a # 1\n- a # 2\n", "[b, a]"), "- b # 1\n- a # 2\n");
  EXPECT_EQ(assigned("- k: a # 1\n  v: 1\n- k: b # 2\n  v: 2\n", "[{k: b, v: 3}]"), "- k: b # 2\n  v: 3\n");
}

TEST(YamlEditor, RemovesOnlyAnEntrysOwnLines) {
  EXPECT_EQ(assigned("# above\na: # 1\n  x: 1 # 2\n# below\nb: 2\n", "b: 2"), "# above\n# below\nb: 2\n");
  EXPECT_EQ(assigned("- a: 1 # 1\n  b: 2 # 2\n", "[b: 2]"), "- b: 2 # 2\n");
  EXPECT_EQ(assigned("- a: 1\n  # about b\n  b: 2\n", "[b: 2]"), "-\n  # about b\n  b: 2\n");
  EXPECT_EQ(assigned("a: # 1\n  # above\n  x: 1 # 2\nb:\n- 1\n", "{a: {}, b: []}"),
            "a: {} # 1\n  # above\nb: []\n");
  EXPECT_EQ(assigned("# head\na: 1 # c\n", "{}"), "# head\n{}\n");
}

TEST(YamlEditor, FillsEmptyValues) {
  EXPECT_EQ(
      assigned("a: # 1\nb: {} # 2\nc: []\nd: ~\ne: # 3\n", "{a: {x: 1}, b: {x: 1}, c: [1], d: [1], e: 1}"),
      "a: # 1\n  x: 1\nb: # 2\n  x: 1\nc:\n- 1\nd:\n- 1\ne: 1 # 3\n");
}

TEST(YamlEditor, KeepsCommentsOutOfBlockScalars) {
  EXPECT_EQ(assigned("a: 1\n    # c\n", R"(a: "x\n")"), "a: |\n  x\n# c\n");
  EXPECT_EQ(assigned("a: |+\n  x\nb: 1\n\nc: 2\n", R"({a: "x\n", c: 2})"), "a: |+\n  x\nc: 2\n");
}

TEST(YamlEditor, EditsFlowCollections) {
  EXPECT_EQ(assigned("a: [ 'x',  0x1, z ] # c\n", "a: [x, 1, 'p,q', {k: v}]"),
            "a: [ 'x',  0x1, 'p,q', {k: v} ] # c\n");
  EXPECT_EQ(assigned("a: {x: 1, z: 2}\n", "a: {z: 2, w: 3}"), "a: {z: 2, w: 3}\n");
  EXPECT_EQ(assigned("a: [\n  x, # 1\n  z # 2\n]\n", "a: [x, z, w]"), "a: [\n  x, # 1\n  z, # 2\n  w\n]\n");
  EXPECT_EQ(assigned("a: [k: 1, {p, q}]\n", "a: [{k: 1, l: 2}, {p: 1}]"), "a: [{k: 1, l: 2}, {p: 1}]\n");
}

TEST(YamlEditor, KeepsJsonJson) {
  EXPECT_EQ(assigned(R"({"\ud83d\ude00":1.0,"b":true})", "{😀: 1, b: x, c: [z]}"),
            R"({"\ud83d\ude00":1.0,"b":"x", "c": ["z"]})");
  EXPECT_EQ(assigned("{\n  \"a\": 1,\n  \"b\": 2\n}\n", "{c: [z], a: 1}"),
            "{\n  \"c\": [\n    \"z\"\n  ],\n  \"a\": 1\n}\n");
}

TEST(YamlEditor, KeepsWhatAliasesReadAs) {
  const std::string text = "a: &x\n  k: 1\nb: *x # c\nc: 1\n";
  EXPECT_EQ(assigned(text, "{a: {k: 1}, b: {k: 1}}"), "a: &x\n  k: 1\nb: *x # c\n");
  EXPECT_EQ(assigned(text, "{a: {k: 2}, b: {k: 1}}"), "a: &x\n  k: 2\nb: # c\n  k: 1\n");
  EXPECT_EQ(assigned(text, "{a: {k: 2}, b: {k: 2}}"), "a: &x\n  k: 2\nb: *x # c\n");
  EXPECT_EQ(assigned(text, "{b: {k: 1}}"), "b: # c\n  k: 1\n");
  EXPECT_EQ(assigned("a: &x k\n*x : 1\n", "{a: z, k: 1}"), "a: &x z\nk : 1\n");
}

TEST(YamlEditor, OverridesOrSpellsOutAMerge) {
  const std::string text = "a: &x {p: 1, q: 2}\nb:\n  <<: *x\n";
  EXPECT_EQ(assigned(text, "{a: {p: 1, q: 2}, b: {p: 3, q: 2}}"), text + "  p: 3\n");
  EXPECT_EQ(assigned(text, "{a: {p: 3, q: 2}, b: {p: 1, q: 2}}"),
            "a: &x {p: 3, q: 2}\nb:\n  <<: *x\n  p: 1\n");
  EXPECT_EQ(assigned(text, "{a: {p: 1, q: 2}, b: {q: 2}}"), "a: &x {p: 1, q: 2}\nb:\n  q: 2\n");
}

TEST(YamlEditor, StaysAsItWasIfTheResultWouldReadWrongly) {
  YamlEditor editor{"a: 1\n", "f"};
  for (const Json& bad : {Json(std::numeric_limits<double>::infinity()), Json("\xFF")}) {
    EXPECT_THAT(error_of([&] { editor.assign({{"a", bad}}); }),
                AllOf(StartsWith("f: "), HasSubstr("by hand")));
    EXPECT_EQ(editor.bytes(), "a: 1\n");
    EXPECT_EQ(to_json(editor.value()), R"({"a":1})");
  }
}

TEST(YamlEditor, RenamesInPlace) {
  EXPECT_EQ(moved("# c\n'a':  010 # d\nb: 2\n", {"a"}, {"z"}), "# c\n'z':  010 # d\nb: 2\n");
  EXPECT_EQ(moved("l:\n- {a: 0x1, b: 2}\n", {"l", 0U, "a"}, {"l", 0U, "on"}), "l:\n- {\"on\": 0x1, b: 2}\n");
}

TEST(YamlEditor, MovesAMemberWithItsComments) {
  EXPECT_EQ(moved("k: 1\n# above\nenvs: # 1\n- 'x' # 2\n- |\n  text\nz: 2\n", {"envs"}, {"run", "all", "e"}),
            "k: 1\nz: 2\nrun:\n  all:\n    # above\n    e: # 1\n    - 'x' # 2\n    - |\n      text\n");
  EXPECT_EQ(moved("a:\r\n  b: 010 # c\r\n", {"a", "b"}, {"b"}), "a: {}\r\nb: 010 # c\r\n");
  EXPECT_EQ(moved("# head\na: 010\nb: {} # c\n", {"a"}, {"b", "a"}), "# head\nb: # c\n  a: 010\n");
  EXPECT_EQ(moved("a: 010 # c\n", {"a"}, {"a", "b"}), "a:\n  b: 010 # c\n");
  EXPECT_EQ(moved("a: &x 1\nb: *x\n", {"a"}, {"c", "a"}), "b: 1\nc:\n  a: &x 1\n");
}

TEST(YamlEditor, RefusesAMoveThatDoesNotFit) {
  const auto refusal = [](const YamlPath& from, const YamlPath& to) {
    return error_of([&] { moved("a: 1\nb: [{c: 2}]\n", from, to); });
  };
  EXPECT_EQ(refusal({"x"}, {"z"}), "f: cannot move x to z: it does not exist");
  EXPECT_EQ(refusal({"a"}, {"b"}), "f: cannot move a to b: that exists already");
  EXPECT_EQ(refusal({"a"}, {"b", 0U, "c"}), "f: cannot move a to b[0].c: that exists already");
  EXPECT_EQ(refusal({"a"}, {"b", "c"}), "f: cannot move a to b.c: a list is in the way");
  EXPECT_EQ(refusal({"a"}, {"b", 1U, "c"}), "f: cannot move a to b[1].c: there is no element 1");
  EXPECT_EQ(refusal({"b", 0U}, {"z"}), "f: cannot move b[0] to z: only a mapping's member can move");
}

TEST(YamlEditor, AnyEditReadsBackAndKeepsTheOtherComments) {
  EXPECT_TRUE(rc::check([] {
    const RandomYaml document;
    RC_LOG() << document.text() << "\n";
    YamlEditor editor{document.text(), "f"};
    auto wanted = editor.value();
    const auto touched = edit_randomly(wanted);
    RC_LOG() << to_json(wanted) << "\n";
    editor.assign(wanted);
    for (const auto& comment : document.comments_outside(touched)) {
      RC_ASSERT(contains(editor.bytes(), comment));
    }

    for (int edits = pick(6); edits > 0; --edits) edit_randomly(wanted);
    RC_LOG() << editor.bytes() << "\n" << to_json(wanted) << "\n";
    editor.assign(wanted);
    RC_ASSERT(value_of(editor.bytes()) == wanted);
  }));
}

TEST(YamlEditor, AnyMoveReadsBackAndKeepsTheOtherComments) {
  EXPECT_TRUE(rc::check([] {
    const RandomYaml document;
    YamlEditor editor{document.text(), "f"};
    auto value = editor.value();
    const auto from = pick_member(value);
    auto to = pick_member(value);
    if (!value.at_pointer(pointer_to(to)).is_object() || to == from) to.pop_back();
    RC_PRE(!is_within(to, from));
    for (int depth = pick(2); depth >= 0; --depth) to.emplace_back("new");
    RC_LOG() << document.text() << "\n" << pointer_to(from) << " to " << pointer_to(to) << "\n";

    editor.move(from, to);
    const auto result = value_of(editor.bytes());
    boost::system::error_code missing;
    RC_ASSERT(result.at_pointer(pointer_to(to)) == value.at_pointer(pointer_to(from)));
    RC_ASSERT(result.find_pointer(pointer_to(from), missing) == nullptr);
    for (const auto& comment : document.comments_outside(from)) RC_ASSERT(contains(editor.bytes(), comment));
  }));
}

}  // namespace
}  // namespace slipway::test
