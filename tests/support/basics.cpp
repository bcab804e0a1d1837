#include "support/basics.hpp"

#include <sys/stat.h>

#include <cstdlib>

#include "slipway/base/backoff.hpp"
#include "slipway/base/environment.hpp"

namespace slipway::test {
namespace {

void assign(const std::string& name, const std::optional<std::string>& value) {
  value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

}  // namespace

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.hint().empty() ? error.message() : error.message() + "\nhint: " + error.hint();
  }
  return "no error";
}

bool eventually(const std::function<bool()>& condition, Duration timeout) {
  const Deadline deadline{timeout};
  return poll_until({5ms, 100ms}, deadline, [&] {
    const auto began = Clock::now();
    if (condition()) return true;
    // One that runs a program would take a core from what it waits for.
    deadline.pause_for(std::min<Duration>(Clock::now() - began, 1s));
    return false;
  });
}

testing::AssertionResult says_at_timeout(const std::function<std::string(Duration)>& attempt,
                                         const testing::Matcher<const std::string&>& expected,
                                         Duration first) {
  std::string said;
  for (auto timeout = first; timeout < 70s; timeout *= 2) {
    said = attempt(timeout);
    if (expected.Matches(said)) return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected a text that "
                                     << testing::DescribeMatcher<const std::string&>(expected)
                                     << ", but it was:\n"
                                     << said;
}

testing::AssertionResult fails_at_timeout(const std::function<void(Duration)>& attempt,
                                          const testing::Matcher<const std::string&>& expected,
                                          Duration first) {
  return says_at_timeout([&](Duration timeout) { return error_of([&] { attempt(timeout); }); }, expected,
                         first);
}

std::string Scratch::write(const Path& name, std::string_view content) const {
  make_private_directories((path() / name).parent_path());
  write_file(path() / name, content);
  return path() / name;
}

std::string Scratch::script(const Path& name, std::string_view commands) const {
  auto file = write(name, "#!/bin/sh\n" + std::string{commands} + "\n");
  chmod(file.c_str(), 0700);
  return file;
}

ScopedVariable::ScopedVariable(std::string name, const std::optional<std::string>& value)
    : name_{std::move(name)}, previous_{env(name_)} {
  assign(name_, value);
}

ScopedVariable::~ScopedVariable() {
  assign(name_, previous_);
}

Progress ProgressLog::progress() {
  return Progress{[this](const ProgressEvent& event) {
    const std::scoped_lock lock{mutex_};
    if (event.kind != ProgressEvent::Kind::status) text_ += event.text + "\n";
  }};
}

std::string ProgressLog::text() const {
  const std::scoped_lock lock{mutex_};
  return text_;
}

}  // namespace slipway::test
