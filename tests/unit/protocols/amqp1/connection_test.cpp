#include <gtest/gtest.h>

#include "fuzz/amqp1_harness.hpp"

namespace waybill::amqp1 {
namespace {

using Move = fuzz::Amqp1Move;

std::string script_of(std::initializer_list<std::pair<Move, uint8_t>> moves) {
  std::string script;
  for (const auto& [move, number] : moves) {
    script += {static_cast<char>(move), static_cast<char>(number)};
  }
  return script;
}

// Three senders and a coordinator, three receivers with credit, and a transaction.
const std::string amqp1_setting = script_of({{Move::attach_sender, 0},
                                             {Move::attach_sender, 5},
                                             {Move::attach_sender, 10},
                                             {Move::attach_sender, 3},
                                             {Move::attach_receiver, 0},
                                             {Move::attach_receiver, 37},
                                             {Move::attach_receiver, 10},
                                             {Move::flow, 0xf0},
                                             {Move::flow, 0xf1},
                                             {Move::control, 0}});

TEST(Amqp1Script, IsAnsweredTheSameWhereverItIsSplit) {
  const std::string script =
      amqp1_setting +
      script_of({{Move::send, 0}, {Move::send, 1}, {Move::send, 8}, {Move::control, 1}});
  for (const uint8_t splitting : {0, 1, 5, 9, 130, 139}) {
    auto said = fuzz::converse_in_amqp1(script, {.splitting = splitting});
    ASSERT_TRUE(said) << said.error().text;
    EXPECT_EQ(std::ranges::count(*said, Descriptor::attach), 7);
    EXPECT_EQ(std::ranges::count(*said, Descriptor::transfer), 3);
    EXPECT_EQ(std::ranges::count(*said, Descriptor::detach), 0);
    EXPECT_EQ(std::ranges::count(*said, Descriptor::close), 0);
  }
}

TEST(Amqp1Script, IsAnsweredInWellFormedFramesWhenItIsRandom) {
  using enum fuzz::Amqp1Move;
  constexpr std::array usual{send, send, send, flow, flow, dispose, dispose, control, send_part};
  std::map<Descriptor, int> seen;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    fakes::Chance chance(seed);
    std::string script = amqp1_setting;
    for (int left = 40; left > 0; --left) {
      const Move move =
          chance.one_in(10) ? static_cast<Move>(chance.below(12)) : chance.pick(usual);
      script += script_of({{move, chance.below(256)}});
    }
    const auto said = fuzz::converse_in_amqp1(
        script,
        {.is_cramped = chance.one_in(2), .splitting = static_cast<uint8_t>(chance.below(256))});
    ASSERT_TRUE(said) << "seed " << seed << ": " << said.error().text;
    for (const Descriptor each : *said) {
      ++seen[each];
    }
  }
  EXPECT_GT(seen[Descriptor::transfer], 300);
  EXPECT_GT(seen[Descriptor::detach], 10);
  EXPECT_GT(seen[Descriptor::close], 10);
}

}  // namespace
}  // namespace waybill::amqp1
