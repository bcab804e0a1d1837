#include "slipway/apply/problems.hpp"

#include <fmt/core.h>

namespace slipway::apply {

void Problems::add(const Error& error) {
  constexpr std::size_t most_listed = 50;
  if (++count_ <= most_listed) first_.push_back(error);
}

Error Problems::combined() const {
  if (count_ == 1) return first_.front();
  auto message = fmt::format("{} problems", count_);
  for (const auto& error : first_) {
    message += "\n" + error.message();
    if (!error.hint().empty()) message += "\n  hint: " + error.hint();
  }
  if (count_ > first_.size()) message += fmt::format("\nand {} more", count_ - first_.size());
  return Error{message};
}

void Problems::throw_if_any() const {
  if (count_ > 0) throw combined();
}

}  // namespace slipway::apply
