#include "support/background.hpp"

#include <fcntl.h>

#include <iostream>

#include "slipway/base/text/text.hpp"

namespace slipway::test {

Background::Background(Command command) {
  const auto log = open_file(log_, O_WRONLY | O_APPEND);
  command.descriptors.insert({{1, log.get()}, {2, log.get()}});
  child_.emplace(command);
}

Background::~Background() {
  if (testing::Test::HasFailure()) {
    std::cerr << "A command in the background said:\n" << quote_log(log_, 40) << "\n";
  }
}

bool Background::says(const std::string& text, Duration within) const {
  const bool said = eventually([&] { return contains(output(), text); }, within);
  EXPECT_TRUE(said) << "it did not say: " << text;
  return said;
}

int Background::interrupt(int signal) {
  child_->signal(signal);
  return child_->wait().code;
}

}  // namespace slipway::test
