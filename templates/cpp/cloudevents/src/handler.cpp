#include "event.hpp"

// Replies with an event that carries the same data. Return std::nullopt to send no reply.
std::optional<Event> reply_to(const Event& received) {
  return Event{
      .type = "function.reply",
      .source = "/function",
      .content_type = received.content_type,
      .data = received.data,
  };
}
