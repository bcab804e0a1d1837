#include <random>
#include <set>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/project/sources.hpp"
#include "support/node_fixture.hpp"

namespace slipway::test {
namespace {

using function::Sources;

std::set<std::string> files_in(const Path& project) {
  const auto sources = Sources::of_project(project, {"node_modules"});
  std::set<std::string> files;
  for (const auto& entry : sources.entries()) {
    if (entry.type == Sources::Entry::Type::file) files.insert(entry.path);
  }
  return files;
}

/// Lines for a .gitignore, most of which match some of the test's files.
std::string random_patterns(std::mt19937& random) {
  const auto pick = [&](const Words& choices) { return choices[random() % choices.size()]; };
  static const Words names{"a",     "b",      "ab",     "a.k",         "*",      "*",          "**",
                           "**",    "***",    "?",      "??",          "*.k",    "*b",         "a*",
                           "*a*",   "?**",    "[ab]",   "[!a]",        "[^b]*",  "[a-c]b",     "[]a]",
                           "[a-]",  "[b-a]",  "[a",     "[[:upper:]]", "\\a",    "\\!",        "\\#",
                           "#",     "\\*",    "a\\ ",   " a",          "[a/]",   "[[:none:]]", "a\\",
                           "\\[a]", "[[:a]b", "[\\]a]", "\xC3\xA9",    "[a-b-d]"};
  std::string text;
  for (auto lines = 1 + (random() % 4); lines > 0; --lines) {
    text += pick({"", "", "!"});
    text += pick({"", "", "/"});
    text += pick(names);
    for (auto more = random() % 3; more > 0; --more) text += "/" + pick(names);
    text += pick({"", "", "", "/"});
    text += pick({"\n", "\n", "  \n", "\r\n"});
  }
  return text;
}

TEST(FuncIgnore, ExcludesWhatGitWould) {
  if (!find_program("git")) GTEST_SKIP() << "there is no git";
  const Scratch scratch;
  const EnvironmentChanges plain{{"GIT_CONFIG_GLOBAL", "/dev/null"}, {"XDG_CONFIG_HOME", scratch.path()}};
  succeeding(run({"git", "init", "--quiet", scratch.path()}, {}, plain));
  std::set<std::string> all;
  std::string question;
  for (const std::string directory : {"", "a/", "a/a/", "a/a/ab/", "ab/", "ab/a/"}) {
    for (const auto* name : {"b", "a.k", "B", "!", "#", "*", "a ", " a", "[a]", "-", "]", "c", "\xC3\xA9"}) {
      scratch.write(*all.insert(directory + name).first, "");
      question += directory + name + '\0';
    }
  }

  std::mt19937 random{15};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure must be repeatable
  std::size_t ignored = 0;
  for (int round = 0; round < 200; ++round) {
    std::string shown;
    for (const std::string directory : {"", "a/"}) {
      const auto patterns = random_patterns(random);
      for (const auto* file : {".gitignore", ".funcignore"}) scratch.write(directory + file, patterns);
      shown += directory + ".funcignore:\n" + patterns;
    }
    const auto answer = run({"git", "-C", scratch.path(), "check-ignore", "--stdin", "-z"}, question, plain);
    ASSERT_LE(answer.code, 1) << answer.err;
    auto expected = all;
    for (const auto file : split(answer.out, '\0')) ignored += expected.erase(std::string{file});
    ASSERT_EQ(files_in(scratch.path()), expected) << shown;
  }
  EXPECT_GT(ignored, 400U);
}

TEST(FuncIgnore, TakesAnyEditorsTextAndBringsNoSecretBack) {
  const Scratch scratch;
  scratch.write(".funcignore", "\xEF\xBB\xBF*\r\n!*/\r!*.js\r\n!.env\n!func.yaml\n./top.js\n");
  for (const auto* file : {"a.js", "top.js", "a/top.js", "a/b.log", ".git/a.js", "node_modules/a.js", ".env",
                           "func.yaml", "a/func.yaml", "a/.env.js", "#a.js#"}) {
    scratch.write(file, "");
  }
  EXPECT_THAT(files_in(scratch.path()), ElementsAre("a.js", "a/func.yaml", "a/top.js"));
}

}  // namespace
}  // namespace slipway::test
