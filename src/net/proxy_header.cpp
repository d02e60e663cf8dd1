#include "net/proxy_header.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace waybill::net {
namespace {

using RawAddress = std::array<uint8_t, 16>;

constexpr Bytes mapped_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
constexpr Bytes text_signature = "PROXY ";
constexpr Bytes binary_signature("\r\n\r\n\0\r\nQUIT\n", 12);
constexpr size_t longest_text = 107;

std::optional<RawAddress> parse_host(Bytes host) {
  RawAddress raw{};
  const std::string text(host);
  const bool is_v6 = text.contains(':');
  std::ranges::copy(mapped_prefix, raw.begin());
  uint8_t* to = raw.data() + (is_v6 ? 0 : mapped_prefix.size());
  if (text.contains('\0') || inet_pton(is_v6 ? AF_INET6 : AF_INET, text.c_str(), to) != 1) {
    return std::nullopt;
  }
  return raw;
}

std::vector<Bytes> words_of(Bytes line) {
  std::vector<Bytes> words;
  for (size_t start = 0; start <= line.size(); start += words.back().size() + 1) {
    words.push_back(line.substr(start, line.find(' ', start) - start));
  }
  return words;
}

// "PROXY TCP4 192.0.2.1 192.0.2.2 50000 5672\r\n"
Result<ProxyHeader> parse_text(Bytes bytes) {
  const size_t end = bytes.substr(0, longest_text).find("\r\n");
  if (end == Bytes::npos) {
    if (bytes.size() >= longest_text) {
      return fail(Errc::malformed, "its PROXY line is over {} bytes", longest_text);
    }
    return ProxyHeader{};
  }
  const auto words = words_of(bytes.substr(0, end));
  if (words[1] == "UNKNOWN") {
    return ProxyHeader{end + 2};
  }
  if (words.size() == 6 && (words[1] == "TCP4" || words[1] == "TCP6")) {
    const auto host = parse_host(words[2]);
    const auto port = parse_number<uint16_t>(words[4]);
    if (host && port && parse_host(words[3]) && parse_number<uint16_t>(words[5]) &&
        words[2].contains(':') == (words[1] == "TCP6")) {
      const Bytes raw(reinterpret_cast<const char*>(host->data()), host->size());
      return ProxyHeader{end + 2, Address{format_host(raw), *port}};
    }
  }
  return fail(Errc::malformed, "its PROXY line is not a protocol, two addresses and two ports");
}

Result<ProxyHeader> parse_binary(Bytes bytes) {
  constexpr uint8_t local = 0x20;
  constexpr uint8_t proxied = 0x21;
  constexpr uint8_t tcp4 = 0x11;
  constexpr uint8_t tcp6 = 0x21;
  ByteReader header(bytes);
  header.bytes(binary_signature.size());
  const auto command = header.read<uint8_t>();
  const auto transport = header.read<uint8_t>();
  if (header.ok() &&
      ((command != local && command != proxied) || transport >> 4 > 3 || (transport & 0xf) > 2)) {
    return fail(Errc::malformed, "its PROXY header has an unknown version, command or protocol");
  }
  ByteReader addresses(header.bytes(header.big<uint16_t>()));
  if (!header.ok()) {
    return ProxyHeader{};
  }
  const size_t size = bytes.size() - header.rest().size();
  if (command == local || (transport != tcp4 && transport != tcp6)) {
    return ProxyHeader{size};
  }
  const Bytes host = addresses.bytes(transport == tcp4 ? 4 : 16);
  addresses.bytes(host.size());
  const auto port = addresses.big<uint16_t>();
  addresses.big<uint16_t>();
  if (!addresses.ok()) {
    return fail(Errc::malformed, "its PROXY header is too short for its addresses");
  }
  return ProxyHeader{size, Address{format_host(host), port}};
}

}  // namespace

Result<Network> Network::parse(const std::string& text) {
  const size_t slash = text.find('/');
  const auto prefix = parse_host(Bytes(text).substr(0, slash));
  const size_t width = text.contains(':') ? 128 : 32;
  const auto bits = slash == Bytes::npos ? width : parse_number<size_t>(text.substr(slash + 1));
  if (!prefix || !bits || *bits > width) {
    return fail(Errc::malformed, "'{}' is not an IP address or a network such as 10.0.0.0/8", text);
  }
  Network network;
  network.prefix_ = *prefix;
  network.bits_ = *bits + 128 - width;
  return network;
}

bool Network::contains(const Address& address) const {
  const auto raw = parse_host(Bytes(address.host).substr(0, address.host.find('%')));
  for (size_t bit = 0; raw && bit < bits_; ++bit) {
    if ((((*raw)[bit / 8] ^ prefix_[bit / 8]) & (0x80 >> bit % 8)) != 0) {
      return false;
    }
  }
  return raw.has_value();
}

Result<ProxyHeader> parse_proxy_header(Bytes bytes) {
  if (text_signature.starts_with(bytes.substr(0, text_signature.size()))) {
    return parse_text(bytes);
  }
  if (binary_signature.starts_with(bytes.substr(0, binary_signature.size()))) {
    return parse_binary(bytes);
  }
  return fail(Errc::malformed, "its address is in proxy_from, but it sent no PROXY header");
}

std::string format_host(Bytes raw) {
  if (raw.starts_with(mapped_prefix)) {
    raw.remove_prefix(mapped_prefix.size());
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(raw.size() == 4 ? AF_INET : AF_INET6, raw.data(), text.data(), text.size());
  return text.data();
}

}  // namespace waybill::net
