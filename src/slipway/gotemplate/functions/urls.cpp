#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/functions/re2_text.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

constexpr std::string_view kept_in_host = "!$&'()*+,;=:[]<>\"";
constexpr std::string_view kept_in_user = "$&+,;=";
constexpr std::string_view kept_in_path = "$&+,/:;=@";
constexpr std::string_view kept_in_fragment = "$&+,/:;=?@!()*";

void require_valid(bool holds) {
  if (!holds) throw Error{"not a valid URL"};
}

std::string unescaped(std::string_view text) {
  std::string bytes;
  while (true) {
    const auto [before, after, found] = cut(text, "%");
    bytes += before;
    if (!found) return bytes;
    unsigned char byte = 0;
    require_valid(after.size() >= 2 &&
                  std::from_chars(after.data(), after.data() + 2, byte, 16).ptr == after.data() + 2);
    bytes += static_cast<char>(byte);
    text = after.substr(2);
  }
}

std::string normal_user(std::string_view user) {
  static const RE2 valid{R"([\w.:~!$&'()*+,;=%@-]*)"};
  require_valid(RE2::FullMatch(for_re2(user), valid));
  const auto [name, password, found] = cut(user, ":");
  return percent_escaped(unescaped(name), kept_in_user) + (found ? ":" : "") +
         percent_escaped(unescaped(password), kept_in_user);
}

void read_authority(std::string_view authority, Dict& parts) {
  static const RE2 valid_host{
      R"((?:\[([[:xdigit:]:.]+(?:%25[\w.-]+)?)\]|([\w.~!$&'()*+,;=<>"[:^ascii:]-]*))(?::\d*)?)"};
  if (const auto at = authority.rfind('@'); at != authority.npos) {
    parts.set("userinfo", normal_user(authority.substr(0, at)));
    authority.remove_prefix(at + 1);
  }
  std::string address;
  std::string name;
  require_valid(RE2::FullMatch(for_re2(authority), valid_host, &address, &name));
  parts.set("host", unescaped(authority));
  parts.set("hostname", unescaped(address) + name);
}

Value parse_url(Values in) {
  static const RE2 scheme_prefix{"^([A-Za-z][A-Za-z0-9+.-]*):"};
  auto& parts = Dict::make();
  for (const auto* key : {"host", "hostname", "opaque", "path", "userinfo"}) parts.set(key, "");

  const auto at_fragment = cut(in[0].text(), "#");
  require_valid(std::none_of(at_fragment.before.begin(), at_fragment.before.end(),
                             [](unsigned char c) { return c < ' ' || c == 0x7F; }));
  const auto at_query = cut(at_fragment.before, "?");
  auto rest = at_query.before;
  std::string scheme;
  if (RE2::PartialMatch(for_re2(rest), scheme_prefix, &scheme)) rest.remove_prefix(scheme.size() + 1);
  parts.set("scheme", to_lower(scheme));
  parts.set("query", at_query.after);
  parts.set("fragment", unescaped(at_fragment.after));

  if (!scheme.empty() && !rest.starts_with('/')) {
    parts.set("opaque", rest);
    return parts;
  }
  require_valid(!contains(cut(rest, "/").before, ":"));
  if (rest.starts_with("//") && (!scheme.empty() || !rest.starts_with("///"))) {
    const auto authority = cut(rest.substr(2), "/").before;
    read_authority(authority, parts);
    rest.remove_prefix(2 + authority.size());
  }
  parts.set("path", unescaped(rest));
  return parts;
}

std::string part_of(const Value& url, std::string_view key) {
  const auto* found = url.dict().find(key);
  if (found == nullptr) return {};
  check_arguments("s", {found, 1});
  return std::string{found->text()};
}

/// What stands between the scheme and the query.
std::string hierarchy_of(const Value& url) {
  const auto user = part_of(url, "userinfo");
  const auto host = percent_escaped(part_of(url, "host"), kept_in_host);
  const auto authority = (user.empty() ? "" : normal_user(user) + "@") + host;
  const auto path = percent_escaped(part_of(url, "path"), kept_in_path);
  if (authority.empty() && part_of(url, "scheme").empty()) {
    return contains(cut(path, "/").before, ":") ? "./" + path : path;
  }
  if (authority.empty() && path.empty()) return {};
  return "//" + authority + (host.empty() || path.empty() || path[0] == '/' ? "" : "/") + path;
}

Value join_url(Values in) {
  const auto hierarchy = hierarchy_of(in[0]);
  const auto opaque = part_of(in[0], "opaque");
  auto url = part_of(in[0], "scheme");
  if (!url.empty()) url += ':';
  url += opaque.empty() ? hierarchy : opaque;
  if (const auto query = part_of(in[0], "query"); !query.empty()) url += '?' + query;
  if (const auto fragment = part_of(in[0], "fragment"); !fragment.empty()) {
    url += '#' + percent_escaped(fragment, kept_in_fragment);
  }
  return url;
}

}  // namespace

Functions url_functions() {
  return {{"urlParse", "s", parse_url}, {"urlJoin", "d", join_url}};
}

}  // namespace slipway::gotemplate
