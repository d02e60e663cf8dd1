#include "trace/backlog.hpp"

#include <gtest/gtest.h>

namespace waybill::trace {
namespace {

TEST(TraceBacklog, RestoresDespiteRepeatsAndGaps) {
  Backlog written(Stream::lasting);
  std::vector<std::string> batches;
  for (const Bytes open : {"ab", "abcd", "abcdef"}) {
    Buffer out;
    written.ride(out, false, storage::Ticket{1}, {3, 0}, open);
    batches.emplace_back(out.view());
  }
  const auto restored = [&](std::initializer_list<size_t> order) {
    Backlog backlog(Stream::lasting);
    for (const size_t batch : order) {
      EXPECT_EQ(backlog.restore(batches.at(batch)), 3);
    }
    return backlog.empty() ? "" : backlog.unwritten().at(0)->bytes;
  };
  EXPECT_EQ(restored({0, 1, 0, 1, 2}), "abcdef");
  EXPECT_EQ(restored({0, 2}), "ab");
  EXPECT_EQ(restored({1, 2}), "");
}

}  // namespace
}  // namespace waybill::trace
