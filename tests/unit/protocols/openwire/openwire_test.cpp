#include <map>

#include <gtest/gtest.h>

#include "fuzz/openwire_harness.hpp"
#include "protocols/openwire/encoder.hpp"
#include "protocols/openwire/java_text.hpp"
#include "protocols/openwire/mapping.hpp"
#include "protocols/openwire/primitives.hpp"
#include "protocols/openwire/server.hpp"
#include "protocols/openwire/terms.hpp"

namespace waybill::openwire {
namespace {

using namespace std::string_literals;

std::string as_java(Bytes utf8) {
  Buffer out;
  append_as_java(out, utf8);
  return std::string(out.view());
}

TEST(OpenWireText, IsJavasVariantOfUtf8) {
  const std::string text = "eight by\0😀ж"s;
  std::string java = as_java(text);
  EXPECT_EQ(java, "eight by\xc0\x80\xed\xa0\xbd\xed\xb8\x80ж");
  EXPECT_EQ(Bytes(java.data(), put_from_java(java.data(), java)), text);
  EXPECT_EQ(as_java("a\xff\xe2\x82"), "a\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(as_java("1234\0"
                    "678"s),
            "1234\xc0\x80"
            "678");
}

TEST(OpenWireIds, KeepAProducersPartsOnlyIfTheySpellTheSameId) {
  const MessageKey own = MessageKey::of("ID:host-1:2:3:4:50", 7);
  EXPECT_EQ(std::tuple(own.connection, own.session, own.producer, own.sequence, own.text),
            std::tuple("ID:host-1:2", 3, 4, 50, ""));
  for (const Bytes foreign : {"ID:host:3:4:050", "ID:3:4", "order:1:2:3", "ID:h:1:2:-3"}) {
    EXPECT_EQ(MessageKey::of(foreign, 7).text, foreign);
    EXPECT_EQ(MessageKey::of(foreign, 7).sequence, 7);
  }
}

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

TEST(OpenWireDecoder, RefusesEveryFrameThatIsCutShort) {
  for (const bool is_tight : {false, true}) {
    Decoder::Scratch scratch;
    Decoder decoder(scratch);
    Encoder encoder;
    decoder.format = encoder.format = {.is_tight = is_tight, .cache_size = 8};
    Buffer out;
    encoder.encode(Draft<Type::message>()
                       .set(Name::destination, Draft<Type::topic>().set(Name::text, "тема"))
                       .set(Name::timestamp, -2),
                   out);
    const Bytes frame = out.view().substr(4);
    for (size_t size = 0; size < frame.size(); ++size) {
      EXPECT_FALSE(decoder.decode(frame.substr(0, size))) << size;
    }
    const auto whole = decoder.decode(frame);
    ASSERT_TRUE(whole);
    EXPECT_EQ((*whole)[Name::destination].text(), "тема");
    EXPECT_EQ((*whole)[Name::timestamp].number, -2);
  }
}

TEST(OpenWireDecoder, RefusesObjectsWithoutEnd) {
  // Loose: a command whose object is another such command.
  std::string frame;
  for (int depth = 0; depth < 100'000; ++depth) {
    frame += "\x0c\0\0\0\0\0\1"s;
  }
  Decoder::Scratch scratch;
  const auto decoded = Decoder(scratch).decode(frame);
  ASSERT_FALSE(decoded);
  EXPECT_EQ(decoded.error().text, "a command of type 12 has too many objects in it");
}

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
