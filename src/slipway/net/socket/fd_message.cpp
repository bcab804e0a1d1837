#include "slipway/net/socket/fd_message.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace slipway::net {
namespace {

constexpr std::size_t most_descriptors = 8;

struct alignas(cmsghdr) Attachments : std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> {};

}  // namespace

bool send_message(const Fd& socket, std::string_view text, const std::vector<int>& descriptors) {
  iovec content{const_cast<char*>(text.data()), text.size()};
  msghdr message{.msg_iov = &content, .msg_iovlen = 1};
  Attachments attachments{};
  if (const auto size = std::min(descriptors.size(), most_descriptors) * sizeof(int); size > 0) {
    message.msg_control = attachments.data();
    message.msg_controllen = CMSG_SPACE(size);
    auto* header = reinterpret_cast<cmsghdr*>(attachments.data());
    header->cmsg_len = CMSG_LEN(size);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), descriptors.data(), size);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &message, MSG_NOSIGNAL)) > 0;
}

std::optional<FdMessage> receive_message(const Fd& socket) {
  const auto size = TEMP_FAILURE_RETRY(recv(socket.get(), nullptr, 0, MSG_PEEK | MSG_TRUNC));
  if (size <= 0) return std::nullopt;

  FdMessage received{.text = std::string(size, '\0')};
  iovec content{received.text.data(), received.text.size()};
  Attachments attachments{};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = attachments.data(),
                 .msg_controllen = attachments.size()};
  if (TEMP_FAILURE_RETRY(recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC)) <= 0) return std::nullopt;
  if (auto* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(header) + at, sizeof number);
      received.descriptors.emplace_back(number);
    }
  }
  return received;
}

}  // namespace slipway::net
