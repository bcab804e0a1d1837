#pragma once

#include <fmt/core.h>

#include <string>

#include "slipway/net/http/client.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/oci/registry/push.hpp"
#include "support/http_server.hpp"
#include "support/image_files.hpp"
#include "support/registry.hpp"

namespace slipway::test {

/// The real registry, an image, and what a stand-in in front of that registry needs.
class RegistryTest : public testing::Test {
 protected:
  static oci::PushReport push(const oci::Image& image, const std::string& name) {
    return oci::push(image, oci::Reference::parse(name), {}, Deadline{1min});
  }

  static oci::Image pull(const std::string& name, const oci::Platform& platform = oci::Platform::host()) {
    return oci::pull(oci::Reference::parse(name), platform, {}, Deadline{1min});
  }

  static std::string counts_of(const oci::PushReport& report) {
    return fmt::format("{} sent, {} mounted, {} present", report.sent, report.mounted, report.present);
  }

  static std::string host_of(const HttpServer& server) { return fmt::format("127.0.0.1:{}", server.port()); }

  HttpReply pass_on(const HttpRequest& request) const {
    net::Request copy{
        .method = request.method, .url = "http://" + registry.host() + request.target, .body = request.body};
    for (const auto* name : {"accept", "content-type"}) {
      if (!request.header(name).empty()) copy.headers.emplace_back(name, request.header(name));
    }
    const auto response = net::HttpClient{}.send(copy, Deadline{1min});
    return {response.status, response.body, {{"Location", response.header("location")}}};
  }

  void log_in(const std::string& host, const std::string& entry) const {
    scratch.write("config.json", fmt::format(R"({{"auths": {{"{}": {}}}}})", host, entry));
  }

  Scratch scratch;
  ScopedVariable docker{"DOCKER_CONFIG", scratch.path()};
  Registry registry{{.http = "relativeurls: true"}};
  const oci::Image image = image_of({"base", "code"});
};

}  // namespace slipway::test
