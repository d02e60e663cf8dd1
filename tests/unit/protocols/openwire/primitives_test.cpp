#include "protocols/openwire/primitives.hpp"

#include <gtest/gtest.h>

namespace waybill::openwire {
namespace {

using namespace std::string_literals;

TEST(OpenWirePrimitives, HaveLimitsOnDepthAndCount) {
  std::string nested;
  for (int depth = 0; depth < 33; ++depth) {
    nested += "\x0c\0\0\0\1"s;
  }
  Buffer out;
  EXPECT_TRUE(read_stream(nested.substr(5) + '\0', out));
  EXPECT_FALSE(read_stream(nested + '\0', out));
  EXPECT_FALSE(read_map("\x7f\xff\xff\xff", out));
}

}  // namespace
}  // namespace waybill::openwire
