#include <gmock/gmock.h>

#include "slipway/base/text/text.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

// script(1) gives the program a terminal.
TEST(Terminal, AWaitShowsALiveLineThatIsGoneBeforeTheCommandRuns) {
  const auto on_terminal = run({"script", "--quiet", "--return", "--command",
                                "\"$SLIPWAY_PROGRAM\" run --controllers none -- echo ahoy", "/dev/null"},
                               {}, {{"TERM", "xterm"}, {"SHELL", "/bin/sh"}});
  EXPECT_THAT(on_terminal.out,
              testing::ContainsRegex(R"(K[-\\|/] (\[[0-9]+s\] )?waiting for kube-apiserver)"));
  EXPECT_THAT(on_terminal.out, testing::EndsWith("\r\x1b[Kahoy\r\n"));

  const auto piped = slipway({"run", "--controllers", "none", "--", "echo", "ahoy"});
  EXPECT_EQ(piped.out, "ahoy\n");
  EXPECT_FALSE(contains(piped.err, "\x1b"));
}

}  // namespace
}  // namespace slipway::test
