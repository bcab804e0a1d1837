#include <fcntl.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "slipway/base/duration.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/fs/file_lock.hpp"
#include "slipway/base/fs/memo.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/process/process.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

TEST(Files, AreReplacedWholeAndPrivate) {
  const Scratch scratch;
  write_file(scratch / "a", "one");
  write_file_durably(scratch / "a", "two");
  EXPECT_EQ(read_file(scratch / "a"), "two");
  EXPECT_THAT(list_directory(scratch.path()), ElementsAre(scratch / "a"));
  EXPECT_EQ(std::filesystem::status(scratch / "a").permissions(), std::filesystem::perms{0600});
}

TEST(Files, ErrorsNameThePath) {
  const Scratch scratch;
  EXPECT_THAT(error_of([&] { read_file(scratch / "none"); }), HasSubstr("none: No such file"));
  EXPECT_THAT(error_of([&] { read_file(scratch.write("big", "12345"), 4); }),
              HasSubstr("big: larger than the limit of 4 B"));
}

TEST(FileLock, ExcludesByNameUntilReleased) {
  const Scratch scratch;
  auto held = FileLock::try_acquire(scratch / "lock");
  EXPECT_TRUE(FileLock::is_held(scratch / "lock"));
  EXPECT_THROW(FileLock::acquire(scratch / "lock", {}, Deadline{20ms}), TimedOut);
  EXPECT_TRUE(FileLock::try_acquire(scratch / "lock", "another"));
  held.reset();
  EXPECT_FALSE(FileLock::is_held(scratch / "lock"));
}

TEST(Directories, FollowOverridesThenXdgThenHome) {
  const ScopedVariable home{"HOME", "/home/me"};
  const ScopedVariable relative{"XDG_CACHE_HOME", "not/absolute"};
  const ScopedVariable none{"SLIPWAY_CACHE_DIR", std::nullopt};
  EXPECT_EQ(cache_directory(), "/home/me/.cache/slipway");
  const ScopedVariable xdg{"XDG_CACHE_HOME", "/xdg"};
  EXPECT_EQ(cache_directory(), "/xdg/slipway");
  const ScopedVariable chosen{"SLIPWAY_CACHE_DIR", "/chosen"};
  EXPECT_EQ(cache_directory(), "/chosen");
}

TEST(Memo, ForgetsWhatIsDamagedOrOld) {
  const Scratch scratch;
  const ScopedVariable cache{"SLIPWAY_CACHE_DIR", scratch.path()};
  const Memo memo{"topic-v1", "key"};
  memo.save("answer");
  EXPECT_EQ(memo.load(), "answer");
  const auto file = list_directory(scratch / "topic-v1").at(0);
  write_file(file, read_file(file) + "x");
  EXPECT_EQ(memo.load(), std::nullopt);
  for (int i = 0; i < 120; ++i) Memo{"topic-v1", std::to_string(i)}.save("");
  EXPECT_EQ(list_directory(scratch / "topic-v1").size(), 100);
}

TEST(Process, PassesArgumentsAndEnvironmentAsText) {
  const auto result = capture(
      {.arguments = {"sh", "-c", R"(printf '%s|%s|%s' "$1" "$A" "${HOME-unset}"; echo oops >&2; exit 3)",
                     "sh", "$(x); *"},
       .environment = {{"A", "b c"}, {"HOME", std::nullopt}}},
      Deadline{1min});
  EXPECT_EQ(result.output, "$(x); *|b c|unset");
  EXPECT_EQ(result.errors, "oops\n");
  EXPECT_EQ(result.status.code, 3);
}

TEST(Nul, NeverCutsATextShort) {
  const std::string rest{"\0x", 2};
  EXPECT_THAT(error_of([&] { read_file("/dev/null" + rest); }), HasSubstr("NUL"));
  EXPECT_THAT(error_of([&] { run_checked({.arguments = {"true", rest}}, Deadline{1min}); }),
              HasSubstr("NUL"));
  EXPECT_THAT(error_of([&] { parse_timestamp("2026-01-01T00:00:00Z" + rest); }), HasSubstr("RFC 3339"));
}

TEST(Process, InheritsOnlyTheDescriptorsNamed) {
  const Fd leaky{fcntl(1, F_DUPFD, 40)};
  const auto listing =
      capture({.arguments = {"ls", "/proc/self/fd"}, .descriptors = {{7, leaky.get()}}}, Deadline{1min})
          .output;
  EXPECT_THAT(listing, AllOf(HasSubstr("7\n"), Not(HasSubstr("40"))));
}

TEST(Process, ExplainsFailures) {
  EXPECT_THAT(error_of([] { Child{{.arguments = {"/no/such/program"}}}.wait(); }),
              HasSubstr("cannot run /no/such/program: No such file"));
  EXPECT_EQ(
      error_of([] { run_checked({.arguments = {"sh", "-c", "echo why >&2; kill -9 $$"}}, Deadline{1min}); }),
      "sh was killed by signal 9 (SIGKILL):\n  why");
  EXPECT_THROW(capture({.arguments = {"sleep", "60"}}, Deadline{20ms}), TimedOut);
  EXPECT_THAT(error_of([] { capture({.arguments = {"yes"}}, Deadline{1min}, 1000); }),
              HasSubstr("more than the limit"));
}

TEST(Process, TerminateKillsWhatIgnoresSigterm) {
  auto ready = make_pipe();
  Child child{{.arguments = {"sh", "-c", "trap '' TERM; echo; exec sleep 60"},
               .descriptors = {{1, ready.write.get()}}}};
  ASSERT_TRUE(wait_readable(ready.read.get(), Deadline{1min}));
  EXPECT_EQ(child.terminate(20ms).signal, SIGKILL);
}

TEST(Waits, EndOnAStopRequest) {
  const auto silent = make_pipe();
  std::stop_source stop;
  const std::jthread stopper{[&] { stop.request_stop(); }};
  EXPECT_THROW(wait_readable(silent.read.get(), Deadline{stop.get_token()}), Cancelled);
  EXPECT_THROW(Deadline{stop.get_token()}.pause_for(1h), Cancelled);
}

TEST(Parallel, DoesEachOnceAndRethrows) {
  std::vector<std::atomic<int>> visits(500);
  parallel_for_each(visits, 8, [](std::atomic<int>& count) { ++count; });
  EXPECT_EQ(std::ranges::count_if(visits, [](const auto& count) { return count == 1; }), 500);
  EXPECT_EQ(error_of([] {
              parallel_for(50, 8, [](std::size_t i) {
                if (i == 7) throw Error{"seven"};
              });
            }),
            "seven");
}

}  // namespace
}  // namespace slipway::test
