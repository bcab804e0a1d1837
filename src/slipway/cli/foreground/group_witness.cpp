#include "slipway/cli/foreground/group_witness.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/error.hpp"

namespace slipway::cli {

using namespace std::chrono_literals;

void GroupWitness::note_death() {
  last_signal_ = witness_->wait().signal;
  remembered_until_ = Clock::now() + 5s;
  witness_.reset();
  if (last_signal_ != 0) appoint();
}

bool GroupWitness::saw(int signal) {
  const auto just_died_of_it = [&] { return last_signal_ == signal && Clock::now() < remembered_until_; };
  if (witness_ && !just_died_of_it() && witness_->wait(Deadline{100ms})) note_death();
  if (!just_died_of_it()) return false;
  // timeout(1) signals the member and then the group, so the question may come twice in a row.
  remembered_until_ = std::min(remembered_until_, Clock::now() + 200ms);
  return true;
}

void GroupWitness::appoint() {
  try {
    witness_.emplace(Command{
        .arguments = {"cat"}, .descriptors = {{STDIN_FILENO, silence_.read.get()}}, .process_group = group_});
    const rlimit no_core{};
    prlimit(witness_->pid(), RLIMIT_CORE, &no_core, nullptr);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): every signal then counts as one to a member
  }
}

}  // namespace slipway::cli
