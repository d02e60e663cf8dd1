#include <gtest/gtest.h>

#include "fuzz/mqtt_harness.hpp"
#include "protocols/mqtt/packet.hpp"
#include "protocols/mqtt/server.hpp"

namespace waybill::mqtt {
namespace {

using namespace std::string_view_literals;

TEST(MqttConnection, RandomScriptsGetWellFormedPacketsOfEveryKind) {
  fuzz::MqttTally total{};
  for (uint64_t seed = 0; seed < 300; ++seed) {
    fakes::Chance chance(seed);
    std::string script(1000, '\0');
    std::ranges::generate(script, [&] { return static_cast<char>(chance.below(256)); });
    const auto tally = fuzz::converse_in_mqtt(
        script, {.is_cramped = seed % 2 == 0, .splitting = static_cast<uint8_t>(seed / 2)});
    ASSERT_TRUE(tally) << "seed " << seed << ": " << tally.error().text;
    std::ranges::transform(total, *tally, total.begin(), std::plus());
  }
  for (const Type type : {Type::connack, Type::publish, Type::puback, Type::pubrec, Type::pubrel,
                          Type::pubcomp, Type::suback, Type::unsuback, Type::disconnect}) {
    EXPECT_GT(total.at(std::to_underlying(type)), 100) << int{std::to_underlying(type)};
  }
}

class MqttSyncs : public testing::Test {
 protected:
  // Returns whether the answer waited for the disk.
  bool waits(Bytes packet) {
    stream_->arrive(packet);
    machine_.turn();
    const bool is_held = stream_->take_output().empty();
    fuzz::settle(machine_, *stream_);
    EXPECT_NE(stream_->take_output().empty(), is_held);
    return is_held;
  }

  void SetUp() override {
    ASSERT_TRUE(machine_.start());
    machine_.engine().logins().add_temporary("guest", "guest");
    server_.emplace(machine_.engine(), Settings()).start();
    stream_.emplace([&](net::Stream& accepted) { return server_->accept(accepted); });
    fuzz::settle(machine_, *stream_);
  }

  static constexpr Bytes subscribe = "\x82\6\0\1\0\1a\2"sv;
  static constexpr Bytes publish_at_qos_2 = "\x34\5\0\1a\0\7"sv;
  static constexpr Bytes pubrec = "\x50\2\0\1"sv;
  static constexpr Bytes pubrel = "\x62\2\0\7"sv;

 private:
  fakes::NoEvents events_;
  fakes::FakeMachine machine_{1, events_};
  std::optional<Server> server_;
  std::optional<net::FakeStream> stream_;
};

TEST_F(MqttSyncs, ALastingSessionIsToldNothingBeforeItIsOnDisk) {
  EXPECT_TRUE(waits("\x10\x0d\0\4MQTT\4\0\0\0\0\1c"sv));
  EXPECT_TRUE(waits(subscribe));
  EXPECT_TRUE(waits("\x30\3\0\1b\x34\5\0\1b\0\6"sv));  // with no subscriber, but its id is kept
  EXPECT_TRUE(waits(publish_at_qos_2));
  EXPECT_TRUE(waits(pubrel));
  EXPECT_TRUE(waits(pubrec));
  EXPECT_TRUE(waits("\x32\5\0\1a\0\x08"sv));
}

TEST_F(MqttSyncs, ACleanSessionWaitsOnlyForWhatIsRetained) {
  EXPECT_FALSE(waits("\x10\x0d\0\4MQTT\4\2\0\0\0\1c"sv));
  EXPECT_FALSE(waits(subscribe));
  EXPECT_FALSE(waits(publish_at_qos_2));
  EXPECT_FALSE(waits(pubrel));
  EXPECT_FALSE(waits(pubrec));
  EXPECT_TRUE(waits("\x33\6\0\1b\0\x08x"sv));
}

TEST_F(MqttSyncs, AWillIsOnDiskBeforeConnack) {
  EXPECT_TRUE(waits("\x10\x12\0\4MQTT\4\6\0\0\0\1c\0\1w\0\0"sv));
}

}  // namespace
}  // namespace waybill::mqtt
