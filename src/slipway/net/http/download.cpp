#include "slipway/net/http/download.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/redirects.hpp"
#include "slipway/net/http/retries.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::net {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_download = 1024 * mebibyte;

Response get(Request request, const Deadline& deadline, const BodySink& sink) {
  HttpClient client;
  return send_following_redirects(client, std::move(request), deadline, sink);
}

/// `attempt` starts from nothing each time that it is called.
Response with_retries(const std::string& url, const Deadline& deadline,
                      const std::function<Response()>& attempt) try {
  auto response = send_with_retries(
      {2, {250ms, 1s}}, deadline, attempt, [](const Response& each) { return each.status >= 500; },
      [](const Error& failure) {
        const auto* transport = dynamic_cast<const TransportError*>(&failure);
        return transport != nullptr && transport->kind() != TransportError::Kind::refused;
      });
  if (response.status != 200)
    throw Error{fmt::format("the server answered {}", response.status), "check the URL"};
  return response;
} catch (Error& error) {
  error.add_context(fmt::format("cannot download {}", redact_url(url)));
  throw;
}

}  // namespace

std::string fetch_text(const std::string& url, std::size_t limit, const Deadline& deadline) {
  return with_retries(url, deadline, [&] { return get({.url = url, .limit = limit}, deadline, {}); }).body;
}

void download_file(const Download& download, const Progress& progress, const Deadline& deadline) {
  const TempDir scratch{download.destination.parent_path()};
  const auto draft = scratch.path() / "download";
  const auto name = Path{Url::parse(download.url).target}.filename().string();
  std::string digest;

  with_retries(download.url, deadline, [&] {
    const auto file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    Hasher hasher{download.algorithm};
    std::size_t received = 0;
    const auto store = [&](const Response& head, std::string_view bytes) {
      received += bytes.size();
      if (received > largest_download) {
        throw Error{fmt::format("larger than the limit of {}", format_size(largest_download))};
      }
      write_all(file.get(), bytes);
      hasher.add(bytes);
      const auto total = parse_integer(head.header("content-length"));
      progress.status(fmt::format("downloading {}: {}{}", name, format_size(received),
                                  total ? " of " + format_size(*total) : ""));
      return true;
    };
    auto response = get({.url = download.url}, deadline, store);
    digest = to_hex(hasher.finish());
    return response;
  });

  if (digest != to_lower(download.expected_hex)) {
    throw Error{fmt::format("{} has the checksum {}, but upstream lists {}", redact_url(download.url), digest,
                            download.expected_hex),
                "the download is damaged or was altered; try again, or check the mirror"};
  }
  rename_path(draft, download.destination);
}

}  // namespace slipway::net
