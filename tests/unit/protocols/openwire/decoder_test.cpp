#include "protocols/openwire/decoder.hpp"

#include <gtest/gtest.h>

#include "protocols/openwire/encoder.hpp"

namespace waybill::openwire {
namespace {

using namespace std::string_literals;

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

}  // namespace
}  // namespace waybill::openwire
