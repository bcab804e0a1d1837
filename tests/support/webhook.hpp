#pragma once

#include "slipway/document/json.hpp"
#include "support/http_server.hpp"

namespace slipway::test {

/// An admission webhook that refuses everything, and gives `who` as the reason.
inline HttpServer::Handler refusing_webhook(std::string who) {
  return [who = std::move(who)](const HttpRequest& request) -> HttpReply {
    const JsonObject response{{"uid", text_at(parse_json(request.body), {"request", "uid"})},
                              {"allowed", false},
                              {"status", JsonObject{{"message", "refused by " + who}}}};
    return {.body = to_json(JsonObject{
                {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}}),
            .headers = {{"Content-Type", "application/json"}}};
  };
}

}  // namespace slipway::test
