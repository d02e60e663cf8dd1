#include "protocols/stomp/boundary.hpp"

#include <gtest/gtest.h>

namespace waybill::stomp {
namespace {

using namespace std::string_literals;

TEST(StompBoundary, FramesEndAfterTheirLength) {
  for (const std::string& whole :
       {"\n"s, "RECEIPT\n\n\0"s, "MESSAGE\ncontent-length:3\n\n\0\n\0\0"s,
        "ERROR\n\n\ncontent-length:9\n\0"s}) {
    EXPECT_EQ(first_frame_size(whole + "NEXT\n\n\0"s), whole.size());
    EXPECT_EQ(first_frame_size(whole.substr(0, whole.size() - 1)), 0);
  }
}

}  // namespace
}  // namespace waybill::stomp
