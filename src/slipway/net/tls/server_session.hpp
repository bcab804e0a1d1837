#pragma once

#include <memory>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/fd.hpp"
#include "slipway/net/tls/certificates.hpp"

struct ssl_ctx_st;
struct ssl_st;

// The server's side of TLS. Calls throw `Error`.
namespace slipway::net {

class TlsServer {
 public:
  /// If there is a `client_authority_pem`, only clients that it has certified are served.
  explicit TlsServer(const Credential& credential, const std::string& client_authority_pem = {});

 private:
  friend class TlsSession;

  std::shared_ptr<ssl_ctx_st> context_;
};

/// One accepted connection, which must outlive this object.
class TlsSession {
 public:
  TlsSession(const TlsServer& server, int socket);

  /// Appends all that has come. Returns false once the client has closed, or the deadline has passed.
  bool read_some(std::string& bytes, const Deadline& deadline);
  void write_all(std::string_view bytes);

 private:
  void flush();

  int socket_;
  std::shared_ptr<ssl_st> session_;
};

/// Reads a client's first message into `bytes`, to be passed on, and returns the host that it asks for. That
/// is empty if it names none.
std::string read_server_name(int socket, std::string& bytes, const Deadline& deadline);

}  // namespace slipway::net
