#include "link/channel.hpp"

#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "fakes/chance.hpp"

namespace waybill::link {
namespace {

using Texts = std::vector<std::string>;

constexpr int window_log = Unpacker::most_window_log;

std::string packed(Packer& packer, Bytes payload, bool remembers = true) {
  Buffer frame;
  begin_frame(frame, Frame::file, payload.size());
  frame.append(payload);
  Buffer out;
  packer.pack(frame.view(), remembers, out);
  return std::string(out.view());
}

Result<Texts> unpacked(Unpacker& unpacker, Bytes bytes) {
  Texts payloads;
  while (true) {
    const auto frame = unpacker.front(bytes);
    WAYBILL_TRY(frame);
    if (!*frame) {
      EXPECT_TRUE(bytes.empty());
      return payloads;
    }
    payloads.emplace_back((*frame)->payload);
    unpacker.pop();
  }
}

std::string noise(size_t size) {
  fakes::Chance chance(size);
  std::string text(size, '\0');
  std::ranges::generate(text, [&] { return static_cast<char>(chance.between(0, UINT8_MAX)); });
  return text;
}

RC_GTEST_PROP(LinkChannel, GivesEachFrameOnceItsBytesHaveComeHoweverTheyAreCut,
              (const std::vector<std::pair<std::string, bool>>& frames, uint8_t cut)) {
  Packer packer(window_log);
  Unpacker unpacker(mib);
  for (const auto& [payload, remembers] : frames) {
    const std::string bytes = packed(packer, payload, remembers);
    Texts got;
    for (size_t at = 0; at < bytes.size(); at += cut + 1) {
      std::ranges::move(unpacked(unpacker, Bytes(bytes).substr(at, cut + 1)).value(),
                        std::back_inserter(got));
    }
    RC_ASSERT(got == Texts{payload});
  }
}

TEST(LinkChannel, CarriesFramesLargerThanItsWindow) {
  Packer packer(window_log);
  Unpacker unpacker(mib);
  for (const std::string& payload : {noise(mib), std::string(mib, 'x')}) {
    EXPECT_EQ(unpacked(unpacker, packed(packer, payload)).value(), Texts{payload});
  }
}

TEST(LinkChannel, CompressesAgainstEarlierFramesUntilItForgets) {
  Packer packer(window_log);
  const std::string payload = noise(kib);
  EXPECT_GT(packed(packer, payload).size(), kib);
  EXPECT_LT(packed(packer, payload, false).size(), 50);
  EXPECT_GT(packed(packer, payload).size(), kib);
}

TEST(LinkChannel, GivesTheSameFrameUntilItIsPopped) {
  Packer packer(window_log);
  Unpacker unpacker(mib);
  std::string both = packed(packer, "first");
  both += packed(packer, "second");
  Bytes rest = both;
  EXPECT_EQ(unpacker.front(rest).value()->payload, "first");
  EXPECT_EQ(unpacked(unpacker, rest).value(), (Texts{"first", "second"}));
}

TEST(LinkChannel, RefusesWhatIsNotItsFormat) {
  const auto is_refused = [](Bytes frames, int its_window_log = window_log) {
    Buffer bytes;
    Packer(its_window_log).pack(frames, true, bytes);
    Unpacker unpacker(100);
    return !unpacked(unpacker, bytes.view());
  };
  EXPECT_FALSE(is_refused("\x0d\x64"));
  EXPECT_TRUE(is_refused("\x0d\x65"));
  EXPECT_TRUE(is_refused("\x7f\x01"));
  EXPECT_TRUE(is_refused("\x0d" + std::string(20, '\x80')));
  EXPECT_TRUE(is_refused("\x0d\x64", window_log + 1));
  Unpacker unpacker(100);
  EXPECT_FALSE(unpacked(unpacker, "GET / HTTP/1.1"));
}

}  // namespace
}  // namespace waybill::link
