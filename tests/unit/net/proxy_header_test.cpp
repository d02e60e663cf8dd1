#include "net/proxy_header.hpp"

#include <gtest/gtest.h>

namespace waybill::net {
namespace {

using namespace std::string_literals;

const std::string tcp4 = "\xc0\0\2\1\xc0\0\2\2\x30\x39\x16\x28"s;
const std::string tcp6 =
    "\x20\x01\x0d\xb8"s + std::string(11, '\0') + "\1" + std::string(16, '\1') + "\x30\x39\x16\x28";

std::string binary(char command, char transport, const std::string& rest) {
  return "\r\n\r\n\0\r\nQUIT\n"s + command + transport + static_cast<char>(rest.size() >> 8) +
         static_cast<char>(rest.size()) + rest;
}

TEST(ProxyHeader, NamesTheClientOnceItIsWhole) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"PROXY TCP4 192.0.2.1 192.0.2.2 12345 5672\r\n", "192.0.2.1:12345"},
      {"PROXY TCP6 2001:DB8:0::1 ::1 12345 5672\r\n", "[2001:db8::1]:12345"},
      {"PROXY TCP6 ::ffff:192.0.2.1 ::1 12345 5672\r\n", "192.0.2.1:12345"},
      {"PROXY UNKNOWN\r\n", "none"},
      {"PROXY UNKNOWN anything at all\r\n", "none"},
      {binary(0x21, 0x11, tcp4), "192.0.2.1:12345"},
      {binary(0x21, 0x11, tcp4 + std::string(300, '\4')), "192.0.2.1:12345"},
      {binary(0x21, 0x21, tcp6), "[2001:db8::1]:12345"},
      {binary(0x21, 0, ""), "none"},
      {binary(0x20, 0x11, tcp4), "none"}};
  for (const auto& [bytes, client] : cases) {
    for (size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_EQ(parse_proxy_header(bytes.substr(0, size)).value().size, 0) << bytes;
    }
    const ProxyHeader header = parse_proxy_header(bytes + "AMQP\r\n").value();
    EXPECT_EQ(header.size, bytes.size());
    EXPECT_EQ(header.client ? header.client->text() : "none", client);
  }
}

TEST(ProxyHeader, RefusesWhatIsMalformed) {
  for (const std::string& bytes :
       {"A"s, "PROXY \r\n"s, "PROXY TCP4\r\n"s, "PROXY " + std::string(101, 'x'),
        "PROXY TCP4 192.0.2.1 192.0.2.2 65536 1\r\n"s, "PROXY TCP4 192.0.2.1 192.0.2.2 1 1 \r\n"s,
        "PROXY TCP4 192.0.2.1\0x 192.0.2.2 1 1\r\n"s, "PROXY TCP4 192.0.2.1 name 1 1\r\n"s,
        "PROXY TCP4 ::1 ::1 1 1\r\n"s, "PROXY UDP4 192.0.2.1 192.0.2.2 1 1\r\n"s,
        binary(0x11, 0x11, tcp4), binary(0x22, 0x11, tcp4), binary(0x21, 0x41, tcp4),
        binary(0x21, 0x21, tcp4), binary(0x21, 0x11, tcp4.substr(1))}) {
    EXPECT_FALSE(parse_proxy_header(bytes)) << bytes;
  }
}

bool contains(const std::string& network, const std::string& host) {
  return Network::parse(network).value().contains({host, 1});
}

TEST(Network, ContainsTheAddressesUnderItsPrefix) {
  EXPECT_TRUE(contains("10.0.0.7", "10.0.0.7"));
  EXPECT_FALSE(contains("10.0.0.7", "10.0.0.6"));
  EXPECT_TRUE(contains("172.16.0.0/12", "172.31.255.255"));
  EXPECT_FALSE(contains("172.16.0.0/12", "172.32.0.0"));
  EXPECT_TRUE(contains("0.0.0.0/0", "192.0.2.1"));
  EXPECT_FALSE(contains("0.0.0.0/0", "::1"));
  EXPECT_TRUE(contains("fe80::/10", "fe80::1%eth0"));
  EXPECT_FALSE(contains("fd00::/8", "fc00::1"));
}

TEST(Network, RefusesWhatIsNotOne) {
  for (const char* text : {"", "proxy", "10.0.0", "10.0.0.0/", "10.0.0.0/33", "::/129", "::/-1"}) {
    EXPECT_FALSE(Network::parse(text)) << text;
  }
}

}  // namespace
}  // namespace waybill::net
