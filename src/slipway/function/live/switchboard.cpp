#include "slipway/function/live/switchboard.hpp"

#include <sys/socket.h>

#include <thread>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/answer_follower.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::function {
namespace {

bool begins_a_request(std::string_view bytes) {
  const auto line = cut(bytes, "\r\n").before;
  return consists_of(cut(line, " ").before, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
         (line.ends_with(" HTTP/1.1") || line.ends_with(" HTTP/1.0"));
}

}  // namespace

/// A client's connection to one backend, with a thread that passes the answers back.
class Switchboard::Line {
 public:
  /// It takes over the request that was counted.
  Line(const Fd& client, std::shared_ptr<Backend> backend) : client_{client}, backend_{std::move(backend)} {
    server_ = net::dial("127.0.0.1", backend_->port, Deadline{}).value_or(Fd{});
    if (!server_) {
      note_answer();
      throw Error{"the function does not listen"};
    }
    net::send_without_delay(server_);
    answers_ = std::jthread{[this] { pass_answers(); }};
  }
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;
  ~Line() {
    is_left_ = true;
    shutdown(server_.get(), SHUT_RDWR);
  }

  const std::shared_ptr<Backend>& backend() const { return backend_; }
  bool is_between_requests() const { return !is_waiting_ && is_reusable_; }
  void note_request() { is_waiting_ = true; }
  void send(std::string_view bytes) const { write_all(server_.get(), bytes); }

  /// Passes on the end of the client's input, and waits for the end of the answer.
  void finish(const std::stop_token& stop) {
    shutdown(server_.get(), SHUT_WR);
    const std::stop_callback on_stop{stop, [this] { shutdown(server_.get(), SHUT_RD); }};
    answers_.join();
  }

 private:
  void note_answer() {
    if (is_waiting_.exchange(false)) --backend_->unanswered;
  }

  void pass_answers() {
    net::AnswerFollower answer;
    try {
      for (std::string bytes; read_some(server_.get(), bytes); bytes.clear()) {
        if (is_waiting_) answer.restart();
        answer.add(bytes);
        is_reusable_ = answer.leaves_open();
        note_answer();
        write_all(client_.get(), bytes);
      }
    } catch (const Error&) {
      is_reusable_ = false;
    }
    const bool can_change_over = backend_->is_ending && is_between_requests() && answer.is_whole();
    if (!is_left_ && !can_change_over) shutdown(client_.get(), SHUT_RDWR);
    note_answer();
  }

  const Fd& client_;
  const std::shared_ptr<Backend> backend_;
  Fd server_;
  std::atomic<bool> is_waiting_ = true;
  std::atomic<bool> is_reusable_ = false;
  std::atomic<bool> is_left_ = false;
  std::jthread answers_;
};

Switchboard::Switchboard(Fd listener)
    : acceptor_{std::move(listener),
                [this](const Fd& client, const std::stop_token& stop) { serve(client, stop); }} {}

void Switchboard::lead_to(std::shared_ptr<Backend> backend) {
  const std::scoped_lock lock{mutex_};
  backend_ = std::move(backend);
}

std::shared_ptr<Switchboard::Backend> Switchboard::begin_request() {
  const std::scoped_lock lock{mutex_};
  if (backend_) ++backend_->unanswered;
  return backend_;
}

void Switchboard::serve(const Fd& client, const std::stop_token& stop) {
  net::send_without_delay(client);
  const std::stop_callback on_stop{stop, [&] { shutdown(client.get(), SHUT_RD); }};
  std::optional<Line> line;
  for (std::string bytes; read_some(client.get(), bytes); bytes.clear()) {
    if (!line || (line->is_between_requests() && begins_a_request(bytes))) {
      auto backend = begin_request();
      if (!backend) return;
      if (line && line->backend() == backend) {
        line->note_request();
      } else {
        line.emplace(client, std::move(backend));
      }
    }
    line->send(bytes);
  }
  if (line) line->finish(stop);
}

}  // namespace slipway::function
