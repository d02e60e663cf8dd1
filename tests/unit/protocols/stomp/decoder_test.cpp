#include "protocols/stomp/decoder.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "fakes/chance.hpp"
#include "protocols/stomp/encoder.hpp"

namespace waybill::stomp {
namespace {

class StompDecoder : public testing::Test {
 protected:
  StompDecoder() { decoder.version = Version::v1_2; }

  Decoder::Scratch scratch{};
  Decoder decoder{scratch, mib};
  Frame frame;
};

TEST(StompEscapes, PlainTextEndsAtTheFirstByteThatMayMatter) {
  for (int code = 0; code < 256; ++code) {
    const bool matters = code <= '\r' || code == ':' || code == '\\';
    for (size_t at = 0; at < 19; ++at) {
      std::string text(19, at % 2 == 0 ? ';' : '\xba');
      text[at] = static_cast<char>(code);
      EXPECT_EQ(skip_plain(text.data(), text.data() + text.size()) - text.data(),
                matters ? at : text.size());
    }
  }
}

TEST_F(StompDecoder, ReadsWhatTheEncoderWrites) {
  constexpr Bytes alphabet = "ab:\\\r\n\t cnr\xc3";
  fakes::Chance chance(1);
  const auto any_text = [&] {
    std::string text(chance.between(1, 20), ' ');
    std::ranges::generate(text, [&] { return alphabet[chance.below(alphabet.size())]; });
    return text;
  };
  for (int round = 0; round < 1000; ++round) {
    const std::string name = any_text();
    const std::string value = any_text();
    Buffer out;
    FrameWriter(out, Version::v1_2).command("SEND").header(name, value).finish(value);
    ASSERT_EQ(decoder.decode(out.view(), frame).value_or(false), true);
    EXPECT_EQ(frame.find(name), value);
    EXPECT_EQ(frame.body, value);
    decoder.advance();
  }
}

// What has been looked at is spoiled until the frame is whole, so a second look would show.
TEST_F(StompDecoder, LooksAtAnUnfinishedFrameOnlyWhereItIsNew) {
  for (const Bytes length : {"", "content-length:300\r\n"}) {
    const std::string head = fmt::format("SEND\r\nk:{}\r\n{}\r\n", std::string(300, 'v'), length);
    const std::string whole = fmt::format("{}{}{}", head, std::string(300, 'b'), '\0');
    for (size_t size = 1; size < whole.size(); ++size) {
      std::string input = whole.substr(0, size);
      if (size != head.size() && size > 3) {
        std::fill_n(input.begin(), size - 3, '\0');
      }
      ASSERT_EQ(decoder.decode(input, frame).value_or(true), false) << size;
    }
    ASSERT_EQ(decoder.decode(whole, frame).value_or(false), true);
    EXPECT_EQ(frame.size, whole.size());
    EXPECT_EQ(frame.body.size(), 300);
    decoder.advance();
  }
}

TEST_F(StompDecoder, TakesAFrameThatIsExactlyAtItsLimits) {
  std::string head = "SEND\n";
  for (size_t count = 1; count < max_header_count; ++count) {
    head += fmt::format("k{}:\\c\n", count);
  }
  head += fmt::format("last:{}\n\n", std::string(max_head_size - head.size() - 7, ':'));
  const std::string input = fmt::format("{}{}{}", head, std::string(mib, 'b'), '\0');
  ASSERT_EQ(decoder.decode(input, frame).value_or(false), true);
  EXPECT_EQ(frame.others().size(), max_header_count);
  EXPECT_EQ(frame.size, max_head_size + mib + 1);
}

}  // namespace
}  // namespace waybill::stomp
