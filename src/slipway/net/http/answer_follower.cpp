#include "slipway/net/http/answer_follower.hpp"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include <limits>
#include <optional>
#include <stdexcept>

namespace slipway::net {

struct AnswerFollower::State {
  State() { begin(); }

  void begin() {
    parser.emplace();
    parser->body_limit(std::numeric_limits<std::uint64_t>::max());
    parser->header_limit(1U << 20U);
  }

  /// Such as "100 Continue", after which the real one comes.
  bool is_interim() const {
    const auto status = parser->get().result_int();
    return status < 200 && status != 101;
  }

  std::optional<boost::beast::http::response_parser<boost::beast::http::buffer_body>> parser;
  std::string unread;
  /// What has come is no HTTP/1, or more than the answer.
  bool is_lost = false;
};

AnswerFollower::AnswerFollower() : state_{std::make_unique<State>()} {}
AnswerFollower::~AnswerFollower() = default;

void AnswerFollower::restart() {
  state_ = std::make_unique<State>();
}

void AnswerFollower::add(std::string_view bytes) try {
  using boost::beast::http::error;
  auto& [parser, unread, is_lost] = *state_;
  if (is_lost) return;
  unread += bytes;
  std::string dropped(unread.size(), '\0');
  for (boost::beast::error_code problem; !unread.empty() && problem != error::need_more;) {
    if (parser->is_done() && state_->is_interim()) state_->begin();
    is_lost = parser->is_done() || (problem && problem != error::need_buffer);
    if (is_lost) return;
    parser->get().body() = {dropped.data(), dropped.size(), true};
    unread.erase(0, parser->put(boost::asio::buffer(unread), problem));
  }
} catch (const std::length_error&) {
  state_->is_lost = true;  // Beast holds no header of 64 KiB
}

bool AnswerFollower::leaves_open() const {
  const auto& parser = *state_->parser;
  return !state_->is_lost && parser.is_header_done() && parser.get().result_int() >= 200 &&
         parser.keep_alive();
}

bool AnswerFollower::is_whole() const {
  return !state_->is_lost && state_->parser->is_done();
}

}  // namespace slipway::net
