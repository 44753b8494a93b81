#include "tools/package/model/git_url.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>

namespace kiln::package {
namespace {

constexpr auto kNone = std::string_view::npos;

constexpr auto kSchemes =
    std::to_array<std::string_view>({"https", "http", "git", "ssh", "git+https", "git+http", "git+ssh"});

bool has_only(std::string_view text, std::string_view allowed) { return text.find_first_not_of(allowed) == kNone; }

bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// A URL's parser drops blanks at the ends, and tabs and line breaks anywhere.
std::string without_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  std::string kept(text);
  std::erase_if(kept, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
  return kept;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    std::uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

bool is_host_name(std::string_view host) { return host.find_first_of(" #/:<>?@[\\]^|") == kNone; }

// The host of http and https must be a domain, or an IPv4 address if its last part is a number.
bool is_web_host(std::string_view encoded) {
  std::string host = lower_case(percent_decoded(encoded));
  if (host.empty() || !is_host_name(host)) return false;
  if (std::ranges::any_of(host, [](char c) { return is_blank(c) || c == '%' || c == '\x7f'; })) return false;
  if (host.ends_with('.')) host.pop_back();
  const std::string_view last = std::string_view(host).substr(host.rfind('.') + 1);
  const bool is_number = last.starts_with("0x") ? has_only(last.substr(2), "0123456789abcdef")
                                                : !last.empty() && has_only(last, "0123456789");
  in_addr address{};
  return !is_number || inet_aton(host.c_str(), &address) != 0;
}

// Takes what follows the two slashes: [user@]host[:port][/path].
std::string_view fault_in_address(std::string_view text, bool is_web) {
  std::string_view host = text.substr(0, text.find_first_of(is_web ? "/?#\\" : "/?#"));
  const bool may_be_empty = !is_web && (host.empty() || text == "@");
  host.remove_prefix(host.rfind('@') + 1);
  if (const std::size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0); colon != kNone) {
    const std::string_view port = host.substr(colon + 1);
    std::uint16_t number = 0;
    if (!port.empty() &&
        (!has_only(port, "0123456789") || std::from_chars(port.begin(), port.end(), number).ec != std::errc{}))
      return "what follows the colon after its host must be a port, from 0 to 65535";
    host = host.substr(0, colon);
  }
  if (host.empty()) return may_be_empty ? "" : "it has no host";
  in6_addr address{};
  const bool is_valid = host.starts_with('[') && host.ends_with(']')
                            ? inet_pton(AF_INET6, std::string(host.substr(1, host.size() - 2)).c_str(), &address) == 1
                        : is_web ? is_web_host(host)
                                 : is_host_name(host);
  return is_valid ? "" : "its host is no valid name or address";
}

}  // namespace

std::string_view fault_in_git_url(std::string_view text) {
  constexpr std::string_view kForms =
      "write SCHEME://host/path, with https, http, git, ssh, git+https, git+http or git+ssh, or else user@host:path";
  const std::string url = without_blanks(text);
  const std::size_t colon = url.find(':');
  if (colon == kNone || colon == 0) return kForms;
  const std::string scheme = lower_case(url.substr(0, colon));
  const std::string_view rest = std::string_view(url).substr(colon + 1);
  // The form of scp, host:path, stands for ssh://host/path. It is what is left if the text is no URL.
  const std::string_view scp_host = text.substr(0, text.find(':'));
  const std::string_view scp_path = text.substr(scp_host.size() + 1);
  const bool has_scp_form = !scp_path.empty() && !scp_path.starts_with('/');
  if (scheme[0] < 'a' || !has_only(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+-."))
    return has_scp_form ? fault_in_address(without_blanks('/' + std::string(scp_host) + '/').substr(1), false) : kForms;
  if (std::ranges::count(kSchemes, scheme) == 0) return kForms;
  if (!scheme.starts_with("http")) return rest.starts_with("//") ? fault_in_address(rest.substr(2), false) : "";
  if (has_scp_form) return "";
  return fault_in_address(rest.substr(std::min(rest.find_first_not_of("/\\"), rest.size())), true);
}

}  // namespace kiln::package
