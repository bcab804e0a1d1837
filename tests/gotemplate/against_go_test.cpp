#include "gotemplate/generator.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/gotemplate/template.hpp"
#include "support/basics.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

using Texts = std::vector<std::string>;

constexpr std::string_view context_text = R"({"ClusterName": "2x7kq", "ClusterPath": "root:org:team",
  "Data": {"list": [3, "two", 1.5, null], "map": {"b": {"d": true}, "a": "x"}, "null": null}})";

/// Their results are random, tell the time or have no order, or docs/reference/templates.md lists how they
/// differ.
bool is_only_for_written_cases(std::string_view name) {
  return name.starts_with("rand") || name.starts_with("gen") || name.ends_with("AES") ||
         contains(to_lower(name), "date") ||
         is_one_of(name, {"ago", "now", "shuffle", "uuidv4", "keys", "values", "env", "expandenv", "nospace",
                          "initials", "b32dec", "b64dec", "chunk", "mustChunk"});
}

std::string written_cases() {
  return read_file(source_directory() / "tests/gotemplate/cases.txt");
}

class AgainstGo : public testing::Test {
 protected:
  void SetUp() override {
    if (!go_peer("gotemplate")) GTEST_SKIP() << "there is no Go";
  }

  Json ask_go(const Texts& templates) const {
    const Json batch = {{"data", value_at(context_, {"Data"})}, {"templates", to_json_array(templates)}};
    const auto file = scratch_.write("batch.json", to_json(batch));
    return parse_json(run_checked({.arguments = {*go_peer("gotemplate"), file}}, Deadline{120s}).output);
  }

  Texts sprig_names(bool left_out) const {
    auto names = strings_at(ask_go({}), {"functions"});
    std::erase_if(names, [&](const std::string& name) {
      return contains(error_of([&] { gotemplate::find_function(name, true); }), "left out") != left_out;
    });
    return names;
  }

  /// Expects the same output, or that both fail. Returns how many ran in Go.
  std::size_t compare(const Texts& templates) const {
    const auto answer = ask_go(templates);
    std::size_t ran = 0;
    for (std::size_t at = 0; at < templates.size(); ++at) {
      const auto& result = items_at(answer, {"results"})[at];
      const auto go_error = text_at(result, {"error"});
      const auto expected = from_base64(text_at(result, {"output"})).value();
      std::string output;
      const auto error =
          error_of([&] { output = gotemplate::Template{"case", templates[at]}.render(context_); });
      EXPECT_TRUE(output == expected && go_error.empty() == (error == "no error"))
          << templates[at] << "\n  Go:   " << expected << go_error << "\n  ours: " << output << " (" << error
          << ")";
      ran += go_error.empty() ? 1 : 0;
    }
    return ran;
  }

 private:
  Scratch scratch_;
  Json context_ = parse_json(context_text);
};

TEST_F(AgainstGo, WrittenCases) {
  const auto text = written_cases();
  const auto lines = split(trim(text), '\n');
  EXPECT_EQ(compare({lines.begin(), lines.end()}), lines.size());
}

TEST_F(AgainstGo, GeneratedCases) {
  TemplateGenerator generator{std::stoull(env("TEMPLATE_SEED").value_or("1"))};
  auto names = sprig_names(false);
  std::erase_if(names, is_only_for_written_cases);
  names.insert(names.end(), {"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len", "index", "call",
                             "print", "println", "html", "js", "urlquery"});
  Texts templates;
  for (std::size_t turn = 0; turn < 12 * names.size(); ++turn) {
    templates.push_back(generator.call(names[turn % names.size()]));
  }
  for (int turn = 0; turn < 400; ++turn) {
    templates.insert(templates.end(), {generator.formatting(), generator.formatting(), generator.structure(),
                                       generator.token_soup(), generator.version_check()});
  }
  EXPECT_GT(compare(templates), templates.size() / 2);
}

TEST_F(AgainstGo, EachOfSprigsFunctionsHasACaseOrIsListedAsLeftOut) {
  const auto cases = written_cases();
  for (const auto& name : sprig_names(false)) {
    EXPECT_NO_THROW(gotemplate::find_function(name, true)) << name;
    const bool has_case = contains(cases, " " + name + " ") || contains(cases, "(" + name + " ");
    EXPECT_TRUE(has_case || name.ends_with("env")) << name;
  }

  const auto page = read_file(source_directory() / "docs/reference/templates.md");
  const auto pieces = split(cut(cut(page, "## Left out").after, "\n## ").before, '`');
  Texts listed;
  for (std::size_t at = 1; at < pieces.size(); at += 2) listed.emplace_back(pieces[at]);
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(sprig_names(true)));
}

}  // namespace
}  // namespace slipway::test
