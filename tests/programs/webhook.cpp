// webhook WHO PEM_FILE serves a refusing webhook on port 8443 of every address. It runs on a node's network.

#include "support/webhook.hpp"

#include <unistd.h>

int main(int argc, char** argv) try {
  using namespace slipway;
  if (argc != 3) return 2;
  const auto pem = read_file(argv[2]);
  const test::HttpServer server{test::refusing_webhook(argv[1]), net::Credential{pem, pem}, 8443, "0.0.0.0"};
  pause();
} catch (const std::exception&) {
  return 1;
}
