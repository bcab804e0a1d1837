#include "slipway/oci/registry/error.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/document/json.hpp"

namespace slipway::oci {
namespace {

std::string reasons_in(const net::Response& response) {
  const auto reply = parse_json_or_null(response.body);
  std::vector<std::string> reasons;
  for (const auto& error : items_at(reply, {"errors"})) {
    reasons.push_back(fmt::format("{} ({})", text_at(error, {"message"}), text_at(error, {"code"})));
  }
  constexpr std::size_t excerpt = 200;
  return reasons.empty() ? std::string{trim(response.body).substr(0, excerpt)} : join(reasons, "; ");
}

}  // namespace

RegistryError RegistryError::from(const net::Response& response, std::string_view server,
                                  std::string_view action, const std::string& how_to_get_in) {
  std::string hint = response.status == 404 ? "check the image's name and tag" : "";
  if (is_transient(response.status)) hint = "try again later";
  if (response.status == 401 || response.status == 403) hint = how_to_get_in;
  const auto reasons = reasons_in(response);
  return {response.status,
          fmt::format("{} refuses to {}: status {}{}{}", server, action, response.status,
                      reasons.empty() ? "" : ": ", reasons),
          hint};
}

bool is_transient(int status) {
  return status == 408 || status == 429 || status >= 500;
}

}  // namespace slipway::oci
