#include "base/buffer.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace waybill {
namespace {

RC_GTEST_PROP(Buffer, BehavesLikeAString, (const std::vector<std::string>& pieces)) {
  Buffer buffer;
  std::string model;
  for (const std::string& piece : pieces) {
    const auto action = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, 16));
    if (action == 0) {
      buffer.clear();
      model.clear();
    } else if (action == 1) {
      Buffer moved(std::move(buffer));
      buffer = std::move(moved);
    } else if (action < 6) {
      const auto size = *rc::gen::inRange<size_t>(0, model.size() + 1);
      buffer.consume(size);
      model.erase(0, size);
    } else if (action < 9) {
      buffer.commit(put_bytes(buffer.reserve(piece.size() + 100), piece));
      model += piece;
    } else {
      buffer.append(piece);
      model += piece;
    }
    RC_ASSERT(std::string(buffer.view()) == model);
  }
}

TEST(Buffer, DoesNotGrowWhileItIsDrainedAsFastAsItIsFilled) {
  Buffer buffer;
  buffer.append("a tail that stays");
  for (int round = 0; round < 10'000; ++round) {
    buffer.append("0123456789");
    buffer.consume(10);
  }
  EXPECT_EQ(buffer.view(), "34567890123456789");
  EXPECT_LE(buffer.capacity(), kib);
}

}  // namespace
}  // namespace waybill
