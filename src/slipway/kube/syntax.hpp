#pragma once

#include <string_view>

// What the API server accepts as a name, a label or an amount.
namespace slipway::kube {

/// Up to 63 lower-case letters, digits and inner "-".
bool is_dns_label(std::string_view text);
/// The same, starting with a letter.
bool is_dns_1035_label(std::string_view text);
/// Such labels of any length, joined by dots; up to 253 characters.
bool is_dns_subdomain(std::string_view text);

/// "name" or "example.com/name". An annotation's key has the same form.
bool is_label_key(std::string_view text);
bool is_label_value(std::string_view text);

/// "128Mi", "0.5", "1e3".
bool is_quantity(std::string_view text);

}  // namespace slipway::kube
