#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/document/json.hpp"

namespace slipway::kube {

/// A label selector. The empty one matches everything.
class Selector {
 public:
  /// Reads kubectl's syntax: "a=b,c!=d,e in (f,g),h notin (i),j,!k,l>1". Throws `Error`.
  static Selector parse(std::string_view text);

  bool matches(const StringMap& labels) const;

 private:
  enum class Operator { in, not_in, exists, absent, greater, less };
  struct Requirement {
    std::string key;
    Operator test = Operator::exists;
    std::vector<std::string> values;

    bool is_met_by(const StringMap& labels) const;
  };
  class Parser;

  std::vector<Requirement> requirements_;
};

/// The selector for exactly these labels: "a=b,c=d".
std::string format_selector(const StringMap& labels);

}  // namespace slipway::kube
