#include "trace/addresses.hpp"

#include <gtest/gtest.h>

namespace waybill::trace {
namespace {

TEST(TraceAddresses, StarIsOneWordAndHashAnyNumber) {
  using Pairs = std::vector<std::pair<Bytes, Bytes>>;
  const Pairs matching{{"a", "a"},         {"a.#", "a"},           {"a.#", "a.b.c"},
                       {"#", ""},          {"*.b", "a.b"},         {"a.*", "a."},
                       {"#.c", "a.c.b.c"}, {"#.b.#.d", "b.c.b.d"}, {"#.#.*", "a"}};
  const Pairs others{{"a", "a.b"}, {"a.#", "ab"},    {"a*", "ab"},     {"*", ""},
                     {"a.*", "a"}, {"#.c", "a.c.b"}, {"a.*", "a.b.c"}, {"a.#.b.c", "a.b.x.c"}};
  for (const auto& [pattern, address] : matching) {
    EXPECT_TRUE(matches(pattern, address)) << pattern << " " << address;
  }
  for (const auto& [pattern, address] : others) {
    EXPECT_FALSE(matches(pattern, address)) << pattern << " " << address;
  }
}

TEST(TraceAddresses, InternalOnesPassOnlyWhenAskedForByName) {
  for (const std::string address :
       {"activemq.management", "activemq.notifications", "$.artemis.internal.sf", "notif.a.b",
        "aliveness-test", "amq.rabbitmq.reply-to.abc"}) {
    EXPECT_FALSE(AddressFilter().passes(address)) << address;
    EXPECT_FALSE(AddressFilter({"#"}, {}).passes(address)) << address;
    EXPECT_FALSE(AddressFilter({}, {"other"}).passes(address)) << address;
    EXPECT_TRUE(AddressFilter({address}, {}).passes(address)) << address;
  }
  EXPECT_TRUE(AddressFilter().passes("notifications"));
}

}  // namespace
}  // namespace waybill::trace
