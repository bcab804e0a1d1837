#pragma once

#include <memory>
#include <string_view>

namespace slipway::net {

/// Follows the bytes of the HTTP/1 answer to one request, and keeps none of its body.
class AnswerFollower {
 public:
  AnswerFollower();
  ~AnswerFollower();

  /// For the next request's answer.
  void restart();
  void add(std::string_view bytes);

  /// Whether its head has come, says where it ends, and leaves the connection to further requests.
  bool leaves_open() const;
  bool is_whole() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slipway::net
