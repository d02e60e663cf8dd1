#include <span>

#include <gtest/gtest.h>

#include "fakes/chance.hpp"
#include "protocols/amqp/decoder.hpp"
#include "protocols/amqp/encoder.hpp"

namespace waybill::amqp {
namespace {

std::string any_bytes(fakes::Chance& chance, size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(chance.below(256));
  }
  return bytes;
}

// The frames in `bytes`, found as they would be if those came in pieces of any size.
std::vector<Frame> frames_in_pieces(Bytes bytes, size_t frame_max, fakes::Chance& chance) {
  std::vector<Frame> frames;
  size_t used = 0;
  for (size_t arrived = 0; arrived < bytes.size();) {
    arrived += chance.between(1, size_t{1} << chance.below(14));
    while (const auto frame = next_frame(bytes.substr(used, arrived - used), frame_max)) {
      frames.push_back(*frame);
      used += frame->payload.size() + frame_overhead;
    }
    EXPECT_TRUE(explain_missing_frame(bytes.substr(used, arrived - used), frame_max));
  }
  EXPECT_EQ(used, bytes.size());
  return frames;
}

TEST(Frames, AMethodsFieldsComeBack) {
  fakes::Chance chance(1);
  for (int round = 0; round < 200; ++round) {
    const auto channel = static_cast<uint16_t>(chance.below(65536));
    const uint64_t number = chance.below(UINT64_MAX);
    const std::string name = any_bytes(chance, chance.one_in(4) ? 255 : chance.below(256));
    const TableWriter table = TableWriter().text("key", any_bytes(chance, chance.below(3000)));
    Buffer out;
    MethodWriter(out, channel, Method::queue_declare, table.bytes().size())
        .u16(number)
        .u32(number)
        .u64(number)
        .short_string(name)
        .u8(number)
        .long_string(table.bytes());

    const auto frames = frames_in_pieces(out.view(), least_frame_max, chance);
    ASSERT_EQ(frames.size(), 1U);
    ASSERT_EQ(frames[0].type, FrameType::method);
    ASSERT_EQ(frames[0].channel, channel);
    ASSERT_EQ(method_of(frames[0]), Method::queue_declare);
    MethodFields fields(frames[0]);
    ASSERT_EQ(fields.big<uint16_t>(), static_cast<uint16_t>(number));
    ASSERT_EQ(fields.big<uint32_t>(), static_cast<uint32_t>(number));
    ASSERT_EQ(fields.big<uint64_t>(), number);
    ASSERT_EQ(fields.short_string(), name);
    ASSERT_EQ(fields.flags<2>(), (std::array{(number & 1) != 0, (number & 2) != 0}));
    ASSERT_FALSE(fields.finish());
    ASSERT_EQ(fields.table().bytes(), table.bytes());
    ASSERT_TRUE(fields.finish());
  }
}

TEST(Frames, AContentComesBackInFramesThatFit) {
  fakes::Chance chance(1);
  const std::string noise = any_bytes(chance, 3 * most_frame_max);
  for (int round = 0; round < 300; ++round) {
    const size_t frame_max =
        chance.one_in(3) ? least_frame_max : chance.between(least_frame_max, most_frame_max);
    const size_t full = frame_max - frame_overhead;
    const size_t near_boundary = chance.between(1, 3) * full + chance.below(3) - 1;
    const size_t size = chance.one_in(2) ? near_boundary : chance.below(noise.size());
    const Message message{.properties = Bytes(noise).substr(7, chance.between(2, 1000)),
                          .body = Bytes(noise).substr(0, round == 0 ? 0 : size)};
    Buffer out;
    write_content(out, 9, message, frame_max);

    const auto frames = frames_in_pieces(out.view(), frame_max, chance);
    ASSERT_EQ(frames.size(), 1 + (message.body.size() + full - 1) / full);
    ASSERT_EQ(frames[0].type, FrameType::header);
    ByteReader header(frames[0].payload);
    ASSERT_EQ(header.big<uint16_t>(), basic_class);
    ASSERT_EQ(header.big<uint16_t>(), 0);
    ASSERT_EQ(header.big<uint64_t>(), message.body.size());
    ASSERT_EQ(header.rest(), message.properties);
    std::string body;
    for (const Frame& frame : std::span(frames).subspan(1)) {
      ASSERT_EQ(frame.type, FrameType::body);
      ASSERT_EQ(frame.channel, 9);
      ASSERT_LE(frame.payload.size(), full);
      body += frame.payload;
    }
    ASSERT_TRUE(body == message.body) << round;
  }
}

TEST(Frames, AnOversizedOneIsRefusedBeforeItsPayloadComes) {
  std::string front(frame_front_size, '\0');
  put_frame_front(front.data(), FrameType::body, 1, least_frame_max + 1);
  const auto refusal = explain_missing_frame(front, least_frame_max);
  ASSERT_FALSE(refusal);
  EXPECT_TRUE(refusal.error().text.contains("frame_too_large"));
}

TEST(Frames, AWrongEndMarkerIsRefused) {
  Buffer out;
  write_heartbeat(out);
  ASSERT_EQ(out.view(), Bytes("\x08\0\0\0\0\0\0\xce", 8));
  out.data()[7] = 'x';
  EXPECT_FALSE(next_frame(out.view(), least_frame_max));
  EXPECT_FALSE(explain_missing_frame(out.view(), least_frame_max));
}

TEST(Frames, ALongErrorTextIsCutBetweenCharacters) {
  std::string text = "x";
  while (text.size() < 400) {
    text += "я";
  }
  Buffer out;
  write_close(out, 1, {Errc::not_found, text}, Method::basic_get);
  MethodFields fields(next_frame(out.view(), least_frame_max).value());
  EXPECT_EQ(fields.big<uint16_t>(), 404);
  EXPECT_TRUE(fields.short_string().ends_with("яя..."));
  EXPECT_EQ(fields.big<uint32_t>(), std::to_underlying(Method::basic_get));
  EXPECT_TRUE(fields.finish());
}

}  // namespace
}  // namespace waybill::amqp
