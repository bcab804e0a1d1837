#pragma once

#include <cstdlib>
#include <iostream>
#include <source_location>

// Ends the test, naming the line, unless the two are equal.
void check_equal(const auto& actual, const auto& expected,
                 const std::source_location where = std::source_location::current()) {
  if (actual == expected) return;
  std::cerr << where.file_name() << ':' << where.line() << ": got " << actual << ", not " << expected << '\n';
  std::exit(EXIT_FAILURE);
}
