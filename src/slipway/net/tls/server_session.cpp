#include "slipway/net/tls/server_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "slipway/base/crypto/openssl.hpp"
#include "slipway/base/handle.hpp"

namespace slipway::net {

TlsServer::TlsServer(const Credential& credential, const std::string& client_authority_pem)
    : context_{SSL_CTX_new(TLS_server_method()), SSL_CTX_free} {
  auto* context = context_.get();
  openssl::check(
      context != nullptr &&
      SSL_CTX_use_certificate(context, openssl::read_certificate(credential.certificate_pem).get()) == 1 &&
      SSL_CTX_use_PrivateKey(context, openssl::read_key(credential.key_pem).get()) == 1);
  if (client_authority_pem.empty()) return;
  openssl::check(X509_STORE_add_cert(SSL_CTX_get_cert_store(context),
                                     openssl::read_certificate(client_authority_pem).get()) == 1);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // A resumed session would fail for want of an ID context.
  SSL_CTX_set_num_tickets(context, 0);
}

/// OpenSSL works on buffers, so that this code does all the waiting.
TlsSession::TlsSession(const TlsServer& server, int socket)
    : socket_{socket}, session_{SSL_new(server.context_.get()), SSL_free} {
  openssl::check(session_ != nullptr);
  SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(session_.get());
}

bool TlsSession::read_some(std::string& bytes, const Deadline& deadline) {
  const auto known = bytes.size();
  std::array<char, 16'384> plain{};
  for (std::string encrypted;; encrypted.clear()) {
    const int count = SSL_read(session_.get(), plain.data(), plain.size());
    const int problem = SSL_get_error(session_.get(), count);
    flush();
    if (count > 0) {
      bytes.append(plain.data(), count);
      continue;
    }
    if (bytes.size() > known) return true;
    if (problem == SSL_ERROR_ZERO_RETURN) return false;
    openssl::check(problem == SSL_ERROR_WANT_READ);
    if (!wait_readable(socket_, deadline) || !slipway::read_some(socket_, encrypted)) return false;
    BIO_write(SSL_get_rbio(session_.get()), encrypted.data(), static_cast<int>(encrypted.size()));
  }
}

void TlsSession::write_all(std::string_view bytes) {
  openssl::check(SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size())) > 0);
  flush();
}

void TlsSession::flush() {
  auto* pending = SSL_get_wbio(session_.get());
  std::string encrypted(BIO_ctrl_pending(pending), '\0');
  BIO_read(pending, encrypted.data(), static_cast<int>(encrypted.size()));
  slipway::write_all(socket_, encrypted);
}

std::string read_server_name(int socket, std::string& bytes, const Deadline& deadline) {
  const Handle<SSL_CTX, SSL_CTX_free> context{SSL_CTX_new(TLS_server_method())};
  openssl::check(context != nullptr);
  const auto note_name = [](SSL* session, int*, void* result) {
    const auto* name = SSL_get_servername(session, TLSEXT_NAMETYPE_host_name);
    *static_cast<std::string*>(result) = name != nullptr ? name : "";
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  };
  std::string name;
  SSL_CTX_callback_ctrl(context.get(), SSL_CTRL_SET_TLSEXT_SERVERNAME_CB,
                        reinterpret_cast<void (*)()>(+note_name));
  SSL_CTX_set_tlsext_servername_arg(context.get(), &name);
  const Handle<SSL, SSL_free> session{SSL_new(context.get())};
  openssl::check(session != nullptr);
  SSL_set_bio(session.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  while (SSL_get_error(session.get(), SSL_accept(session.get())) == SSL_ERROR_WANT_READ) {
    std::string more;
    if (!wait_readable(socket, deadline) || !read_some(socket, more)) break;
    BIO_write(SSL_get_rbio(session.get()), more.data(), static_cast<int>(more.size()));
    bytes += more;
  }
  ERR_clear_error();
  return name;
}

}  // namespace slipway::net
