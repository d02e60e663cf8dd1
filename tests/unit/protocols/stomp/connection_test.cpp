// Runs the fuzzer's harness on a valid conversation, and on seeded mutations of it.
#include <algorithm>
#include <map>

#include <gtest/gtest.h>

#include "fakes/chance.hpp"
#include "fuzz/stomp_harness.hpp"

namespace waybill::stomp {
namespace {

using Texts = std::vector<std::string>;

// Without their NULs.
const Texts valid_frames{
    std::string("SUBSCRIBE\r\nid:0\r\ndestination:/queue/q\r\nack:client\r\nprefetch-count:1\r\n") +
        "x-dead-letter-exchange:amq.topic\r\nreceipt:a\r\n\r\n",
    "\n\nSUBSCRIBE\nid:1\ndestination:/topic/#\ndurable:true\n\n",
    "BEGIN\ntransaction:t\n\n",
    "SEND\ndestination:/queue/q\ntransaction:t\npersistent:true\nk:a\\cb\n\n" +
        std::string(5000, 'x'),
    "SEND\ndestination:q\ntransaction:t\nreply-to:/temp-queue/r\ncontent-length:3\n\none",
    "COMMIT\ntransaction:t\nreceipt:b\n\n",
    "ACK\nid:\x7f\n\n",
    "NACK\nid:\x7f\nrequeue:false\n\n",
    "UNSUBSCRIBE\nid:1\ndurable:true\nreceipt:c\n\n",
    "DISCONNECT\nreceipt:d\n\n",
};

std::string joined(const Texts& frames) {
  std::string whole;
  for (const std::string& frame : frames) {
    whole.append(frame).push_back('\0');
  }
  return whole;
}

std::string mutated(fakes::Chance& chance) {
  Texts frames = valid_frames;
  for (uint64_t left = chance.between(1, 3); left > 0; --left) {
    std::string& frame = chance.pick(frames);
    const size_t at = chance.below(std::min<size_t>(frame.size(), 100));
    const uint64_t kind = chance.below(4);
    if (kind == 0) {
      frame = chance.pick(frames);
    } else if (kind == 1) {
      frame.swap(chance.pick(frames));
    } else if (kind == 2) {
      const std::string word(1, static_cast<char>(chance.between(0x80, 0xbf)));
      frame.insert(frame.find('\n', at) + 1, fuzz::expand_stomp_words(word));
    } else {
      frame[at] = static_cast<char>(chance.below(256));
    }
  }
  return joined(frames);
}

TEST(StompConversation, IsAnsweredTheSameWhereverItIsSplit) {
  const Texts expected{"CONNECTED", "RECEIPT", "RECEIPT", "MESSAGE",
                       "MESSAGE",   "MESSAGE", "RECEIPT", "RECEIPT"};
  for (uint8_t splitting = 0; splitting < 16; ++splitting) {
    auto replies = fuzz::converse_in_stomp(joined(valid_frames), {.splitting = splitting});
    ASSERT_TRUE(replies) << replies.error().text;
    // A commit's receipt and its messages may come in either order.
    EXPECT_TRUE(std::ranges::is_permutation(*replies, expected))
        << int{splitting} << ": " << testing::PrintToString(*replies);
  }
}

TEST(StompConversation, IsAnsweredInWholeFramesWhenMutated) {
  std::map<std::string, int> endings;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    fakes::Chance chance(seed);
    const auto replies = fuzz::converse_in_stomp(
        mutated(chance),
        {.is_cramped = chance.one_in(2), .splitting = static_cast<uint8_t>(chance.below(256))});
    ASSERT_TRUE(replies) << "seed " << seed << ": " << replies.error().text;
    ++endings[replies->back()];
  }
  EXPECT_GT(endings["ERROR"], 10);
  EXPECT_GT(endings["RECEIPT"], 10);
}

}  // namespace
}  // namespace waybill::stomp
