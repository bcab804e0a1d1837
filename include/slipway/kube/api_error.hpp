#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/error.hpp"

namespace slipway::kube {

/// What a server says when it refuses a request.
struct Status {
  struct Cause {
    std::string reason;
    std::string field;
    std::string message;
  };

  int code = 0;
  std::string reason;  ///< "NotFound", "Conflict", "Invalid"...; empty if a proxy answered.
  std::string message;
  std::vector<Cause> causes;

  /// Reads a `Status` object, or makes do with whatever else came.
  static Status from_reply(int code, std::string_view body);

  bool has_cause(std::string_view cause_reason) const;
};

class ApiError : public Error {
 public:
  explicit ApiError(Status status);

  const Status& status() const { return status_; }
  int code() const { return status_.code; }

 private:
  Status status_;
};

}  // namespace slipway::kube
