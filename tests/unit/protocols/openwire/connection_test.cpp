#include <map>

#include <gtest/gtest.h>

#include "fuzz/openwire_harness.hpp"
#include "protocols/openwire/encoder.hpp"
#include "protocols/openwire/server.hpp"
#include "protocols/openwire/terms.hpp"

namespace waybill::openwire {
namespace {

TEST(OpenWireConversation, HasKeepAlivesWhileAnAnswerWaitsForTheDisk) {
  fuzz::Stage stage(fuzz::Staging{});
  fakes::FakeMachine& machine = stage.machine;
  ASSERT_TRUE(machine.start());
  machine.engine().logins().add_temporary("guest", "guest");
  Server server(machine.engine(), {});
  net::FakeStream stream([&](net::Stream& accepted) { return server.accept(accepted); });
  const auto frame_of = [](const Value& command) {
    Buffer out;
    Encoder().encode(command, out);
    return std::string(out.view());
  };
  Buffer offer;
  Terms{.silence = 3s}.write_answer(mib, offer);
  stream.arrive(offer.view());
  stream.arrive(frame_of(Draft<Type::connection_info>().set(Name::client_id, "c")));
  fuzz::settle(machine, stream);
  stream.take_output();

  stream.arrive(frame_of(Draft<Type::message>()
                             .set(Name::destination, Draft<Type::queue>().set(Name::text, "q"))
                             .set(Name::is_persistent, 1)
                             .set(Name::wants_response, 1)));
  machine.turn(1100ms);
  EXPECT_EQ(stream.take_output(), frame_of(Draft<Type::keep_alive>()));

  fuzz::settle(machine, stream);
  EXPECT_EQ(stream.take_output(), frame_of(Draft<Type::response>()));
  stream.hang_up();
}

TEST(OpenWireConversation, IsAnsweredInWholeFramesWhateverIsSent) {
  std::map<Type, int> answers;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    fakes::Chance chance(seed);
    std::string choices(3000, '\0');
    std::ranges::generate(choices, [&] { return static_cast<char>(chance.below(256)); });
    const auto heard = fuzz::converse_in_openwire(
        choices, {.is_cramped = chance.one_in(2), .splitting = static_cast<uint8_t>(seed)});
    ASSERT_TRUE(heard) << "seed " << seed << ": " << heard.error().text;
    for (const Type type : *heard) {
      ++answers[type];
    }
  }
  for (const Type type : {Type::dispatch, Type::response, Type::exception_response}) {
    EXPECT_GT(answers[type], 200) << int{std::to_underlying(type)};
  }
}

}  // namespace
}  // namespace waybill::openwire
