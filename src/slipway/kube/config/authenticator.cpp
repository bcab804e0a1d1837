#include "slipway/kube/config/authenticator.hpp"

#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"
#include "slipway/kube/config/exec_plugin.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::kube {
namespace {

net::Headers impersonation_headers(const Impersonation& as) {
  net::Headers headers;
  if (!as.user.empty()) headers.emplace_back("Impersonate-User", as.user);
  if (!as.uid.empty()) headers.emplace_back("Impersonate-Uid", as.uid);
  for (const auto& group : as.groups) headers.emplace_back("Impersonate-Group", group);
  for (const auto& [key, values] : as.extra) {
    for (const auto& value : values) {
      headers.emplace_back("Impersonate-Extra-" + net::percent_encode(key), value);
    }
  }
  return headers;
}

}  // namespace

Credentials Authenticator::current(const Deadline& deadline) {
  const std::scoped_lock lock{mutex_};
  if (std::chrono::system_clock::now() >= expiry_) refresh(deadline);
  return credentials_;
}

bool Authenticator::reject(const Credentials& refused) {
  const std::scoped_lock lock{mutex_};
  if (!uses_plugin() && connection_.token_file.empty()) return false;
  if (refused.generation == credentials_.generation) expiry_ = Time::min();
  return true;
}

/// As in kubectl, credentials that are written out come before a plugin's.
bool Authenticator::uses_plugin() const {
  return connection_.exec && connection_.token.empty() && connection_.token_file.empty() &&
         connection_.username.empty() && connection_.certificate_pem.empty();
}

void Authenticator::refresh(const Deadline& deadline) {
  Credentials fresh{.headers = impersonation_headers(connection_.impersonate),
                    .generation = credentials_.generation + 1};
  auto expiry = Time::max();
  if (net::Url::parse(connection_.server).scheme == "https") {
    auto token = connection_.token;
    fresh.certificate_pem = connection_.certificate_pem;
    fresh.key_pem = connection_.key_pem;
    if (!connection_.token_file.empty()) {
      token = read_token_file();
      expiry = std::chrono::system_clock::now() + std::chrono::minutes{1};
    } else if (connection_.exec && uses_plugin()) {
      auto issued = run_exec_plugin(*connection_.exec, connection_, deadline);
      token = std::move(issued.token);
      fresh.certificate_pem = std::move(issued.certificate_pem);
      fresh.key_pem = std::move(issued.key_pem);
      expiry = issued.expiry;
    }

    if (!token.empty()) {
      fresh.headers.emplace_back("Authorization", "Bearer " + std::string{trim(token)});
    } else if (!connection_.username.empty()) {
      fresh.headers.emplace_back("Authorization",
                                 "Basic " + to_base64(connection_.username + ":" + connection_.password));
    }
  }
  credentials_ = std::move(fresh);
  expiry_ = expiry;
}

/// A file that is being replaced may be missing or empty for a moment, and then the last token serves.
std::string Authenticator::read_token_file() {
  try {
    const auto token = decode_text(read_file(connection_.token_file));
    if (trim(token).empty()) throw Error{"the token file " + connection_.token_file + " is empty"};
    last_file_token_ = token;
  } catch (const Error&) {
    if (last_file_token_.empty()) last_file_token_ = connection_.token;
    if (last_file_token_.empty()) throw;
  }
  return last_file_token_;
}

}  // namespace slipway::kube
