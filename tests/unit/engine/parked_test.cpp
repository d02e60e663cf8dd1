// The groups of parked messages, with more causes than there are lanes.
#include <gtest/gtest.h>

#include "unit/broker.hpp"

namespace waybill::unit {
namespace {

using Groups = std::map<std::string, uint64_t>;

class Causes : public testing::Test {
 protected:
  void SetUp() override {
    broker.declare("q");
    for (const std::string& cause : numbered(0, 300)) {
      park(cause);
    }
  }

  MessageId park(Bytes cause) {
    Properties properties;
    properties.set(Property::delivery_mode, "\2");
    const std::string encoded = properties.encode();
    engine::Successor parked({.properties = encoded, .body = cause}, MessageId{1}, {});
    return engine::park(broker.machine.engine().context(), broker.queue("q"), parked, cause, {}).id;
  }

  Groups groups() {
    Groups counts;
    for (const auto& [cause, count] : broker.queue("q").parked_groups()) {
      counts[std::string(cause)] = count;
    }
    return counts;
  }

  Bodies parked_for(const std::string& cause) {
    return broker.browse("q", {.part = Part::parked, .cause = cause});
  }

  Broker broker;
};

TEST_F(Causes, ThoseThatFindNoLaneShareTheLast) {
  park("7");
  Groups expected{{"7", 2}, {"other causes", 45}};
  for (const std::string& cause : numbered(0, 255)) {
    expected.try_emplace(cause, 1);
  }
  EXPECT_EQ(groups(), expected);
  broker.pass(100ms);
  broker.lose_power();
  broker.start();
  EXPECT_EQ(groups(), expected);
  EXPECT_EQ(parked_for("7"), (Bodies{"7", "7"}));
  EXPECT_EQ(parked_for("other causes"), numbered(255, 300));
  EXPECT_EQ(parked_for("unheard of"), Bodies());
}

TEST_F(Causes, ANewOneTakesALaneThatHasBecomeEmpty) {
  broker.run_job("q", {.selection = {.part = Part::parked, .cause = "7"},
                       .handling = {.action = engine::Action::drop}});
  park("new");
  broker.stop();
  broker.start();
  EXPECT_FALSE(groups().contains("7"));
  EXPECT_EQ(groups().at("other causes"), 45U);
  EXPECT_EQ(parked_for("new"), Bodies{"new"});
}

}  // namespace
}  // namespace waybill::unit
