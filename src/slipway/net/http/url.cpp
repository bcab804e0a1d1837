#include "slipway/net/http/url.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/handle.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::net {

namespace {

using UrlHandle = Handle<CURLU, curl_url_cleanup>;

/// A relative `text` is resolved against what `url` held before.
void assign(const UrlHandle& url, const std::string& text) {
  const bool is_whole = text.find('\0') == std::string::npos;
  const auto code =
      is_whole ? curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) : CURLUE_MALFORMED_INPUT;
  if (code != CURLUE_OK) {
    throw Error{fmt::format("\"{}\" is not a URL ({})", redact_url(text), curl_url_strerror(code))};
  }
}

std::string part_of(const UrlHandle& url, CURLUPart which, unsigned flags = 0) {
  char* raw = nullptr;
  curl_url_get(url.get(), which, &raw, flags);
  const Handle<char, curl_free> owned{raw};
  return raw != nullptr ? raw : "";
}

}  // namespace

Url Url::parse(const std::string& text) {
  if (!is_http_url(text)) throw Error{fmt::format("\"{}\" is not an http or https URL", redact_url(text))};
  const UrlHandle url{curl_url()};
  assign(url, text);
  const auto query = part_of(url, CURLUPART_QUERY);
  return {.scheme = to_lower(part_of(url, CURLUPART_SCHEME)),
          .host = to_lower(part_of(url, CURLUPART_HOST)),
          .port = part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT),
          .target = part_of(url, CURLUPART_PATH) + (query.empty() ? "" : "?" + query)};
}

std::string resolve_url(const std::string& base, const std::string& reference) {
  const UrlHandle url{curl_url()};
  assign(url, base);
  assign(url, reference);
  return part_of(url, CURLUPART_URL);
}

bool is_http_url(std::string_view text) {
  const auto scheme = cut(text, "://");
  return scheme.found && is_one_of(to_lower(scheme.before), {"http", "https"});
}

std::string percent_encode(std::string_view text) {
  if (text.empty()) return {};
  const Handle<char, curl_free> encoded{
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))};
  if (!encoded) throw Error{"this text is too long for a URL"};
  return encoded.get();
}

std::string percent_decode(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const Handle<char, curl_free> decoded{
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size)};
  if (!decoded) throw std::bad_alloc{};
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string redact_url(std::string_view url) {
  std::string shown{cut(url, "?").before};
  const auto scheme_end = shown.find("://");
  if (scheme_end == std::string::npos) return shown;
  const auto start = scheme_end + 3;
  const auto at = shown.rfind('@', shown.find('/', start));
  if (at != std::string::npos && at >= start) shown.erase(start, at + 1 - start);
  return shown;
}

}  // namespace slipway::net
