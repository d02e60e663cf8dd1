#include "net/websocket.hpp"

#include <gtest/gtest.h>

#include "fakes/fake_stream.hpp"
#include "net/websocket_frames.hpp"

namespace waybill::net::websocket {
namespace {

using namespace std::string_literals;

// `first` has the FIN bit and the opcode.
std::string frame(uint8_t first, Bytes payload, std::optional<uint32_t> mask = 0x3d21fa37) {
  Buffer out;
  write_frame(out, Opcode::text, payload, mask);
  put(out.data(), first);
  return std::string(out.view());
}

std::string from_server(uint8_t first, Bytes payload) {
  return frame(first, payload, std::nullopt);
}

// The data, "<payload>" for each ping, and the close code.
std::string read_in_pieces(Bytes bytes, size_t piece_size) {
  FrameReader reader({.max_message_size = 70'000});
  Buffer data;
  for (size_t used = 0, end = 0; end < bytes.size();) {
    end = std::min(end + piece_size, bytes.size());
    Bytes rest = bytes.substr(used, end - used);
    FrameReader::Read read;
    while ((read = reader.read(rest, data)) && *read) {
      data.append("<" + **read + ">");
    }
    if (!read) {
      return fmt::format("{}", std::to_underlying(read.error().code));
    }
    used = end - rest.size();
  }
  return std::string(data.view());
}

void expect_read(const std::string& bytes, Bytes expected) {
  for (const size_t piece_size : {1, 2, 3, 11, 100'000}) {
    EXPECT_EQ(read_in_pieces(bytes, piece_size), expected) << testing::PrintToString(bytes);
  }
}

TEST(WebSocketFrames, AreWrittenAsInTheStandardsExamples) {
  EXPECT_EQ(from_server(0x81, "Hello"), "\x81\x05Hello");
  EXPECT_EQ(frame(0x81, "Hello"), "\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58");
  EXPECT_TRUE(from_server(0x82, std::string(256, 'a')).starts_with("\x82\x7e\x01\0a"s));
  EXPECT_TRUE(from_server(0x82, std::string(65536, 'a')).starts_with("\x82\x7f\0\0\0\0\0\1\0\0a"s));
}

TEST(WebSocketFrames, AreReadAtEverySizeHoweverTheyArrive) {
  for (const size_t size : {0, 1, 7, 8, 9, 125, 126, 65535, 65536}) {
    const std::string payload(size, '\xfe');
    expect_read(frame(0x82, payload) + frame(0x81, "next"), payload + "next");
  }
}

TEST(WebSocketFrames, ControlFramesMayComeBetweenFragments) {
  expect_read(frame(0x01, "Hel") + frame(0x89, "ping") + frame(0x8a, "pong") + frame(0x00, "") +
                  frame(0x80, "lo") + frame(0x89, ""),
              "Hel<ping>lo<>");
}

TEST(WebSocketFrames, TextMayBeCutInsideACharacter) {
  const std::string text = "aя€😀";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    expect_read(frame(0x01, text.substr(0, cut)) + frame(0x80, text.substr(cut)), text);
  }
}

TEST(WebSocketFrames, TextMustBeUtf8) {
  for (const Bytes text : {"\x80", "\xc0\xaf", "\xd1", "\xd1z", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                           "\xe2\x82", "\xe2\xd1\x8f", "\xff\x80\x80\x80\x80"}) {
    expect_read(frame(0x81, text), "1007");
    expect_read(frame(0x01, text) + frame(0x80, ""), "1007");
    expect_read(frame(0x88, "\x03\xe8"s.append(text)), "1007");
  }
}

TEST(WebSocketFrames, BreakingARuleIsAProtocolError) {
  for (const std::string& bytes :
       {from_server(0x81, "a"), frame(0x91, "a"), frame(0x83, ""), frame(0x8b, ""), frame(0x09, ""),
        frame(0x89, std::string(126, 'a')), frame(0x80, "a"), frame(0x01, "a") + frame(0x81, "b"),
        "\x82\xfe\0\x7dmask"s, "\x82\xff\0\0\0\0\0\0\xff\xffmask"s,
        "\x82\xff\x80\0\0\0\0\0\0\0mask"s, frame(0x88, "\x03"), frame(0x88, "\x03\xe7"),
        frame(0x88, "\x03\xed"), frame(0x88, "\x13\x88")}) {
    expect_read(bytes, "1002");
  }
}

TEST(WebSocketFrames, TheLimitIsForAMessageWithAllItsFragments) {
  const std::string half(35'000, 'a');
  expect_read(frame(0x02, half) + frame(0x80, half) + frame(0x82, half), half + half + half);
  expect_read(frame(0x02, half) + frame(0x80, half + "a"), "1009");
}

// A connection whose protocol is played by the test. Its frames are lines.
class WebSocketStream : public testing::Test {
 protected:
  class Player : public Protocol {
   public:
    explicit Player(WebSocketStream& test) : test_(test) {}
    ~Player() override { test_.stream = nullptr; }

    size_t receive(Bytes bytes) override {
      if (test_.waits) {
        test_.stream->pause();
        return 0;
      }
      const size_t used = bytes.rfind('\n') + 1;
      test_.received += bytes.substr(0, used);
      return used;
    }
    bool sent() override {
      test_.unsent_when_told = test_.stream->unsent();
      return false;
    }
    void stop() override { test_.stream->close(); }

   private:
    WebSocketStream& test_;
  };

  void SetUp() override {
    carrier.arrive(
        "GET /ws HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n");
    ASSERT_TRUE(carrier.take_output().starts_with("HTTP/1.1 101"));
  }

  Stream* stream = nullptr;
  std::string received;
  bool waits = false;
  size_t unsent_when_told = SIZE_MAX;

  Clock clock;
  const HttpSettings settings{};
  Server server{{},
                {{.factory =
                      [this](Stream& given) {
                        stream = &given;
                        return std::make_unique<Player>(*this);
                      },
                  .first_frame_size = [](Bytes output) { return output.find('\n') + 1; }}}};
  FakeStream carrier{
      serve_http(clock, settings, [this](const auto& call) { server.handle(*call); })};
};

TEST_F(WebSocketStream, OffersAgainWhatWasNotUsed) {
  carrier.arrive(frame(0x81, "one\ntw"));
  EXPECT_EQ(received, "one\n");
  carrier.arrive(frame(0x82, "o\n"));
  EXPECT_EQ(received, "one\ntwo\n");
  EXPECT_EQ(stream->bytes_received(), received.size());
}

TEST_F(WebSocketStream, HoldsOutputAtItsLimitButStillAnswersPings) {
  stream->output().append("one\n\xff\n");
  stream->limit_output(6);
  stream->output().append("held\n");
  EXPECT_EQ(carrier.take_output(), from_server(0x81, "one\n") + from_server(0x82, "\xff\n"));
  carrier.arrive(frame(0x89, "ping"));
  EXPECT_EQ(carrier.take_output(), from_server(0x8a, "ping"));
  EXPECT_EQ(stream->bytes_sent(), 6);
  EXPECT_EQ(stream->unsent(), 5);
  stream->limit_output(UINT64_MAX);
  EXPECT_EQ(carrier.take_output(), from_server(0x81, "held\n"));
}

TEST_F(WebSocketStream, NeverSendsWhatIsHeldEvenWhenThePeerCloses) {
  stream->limit_output(5);
  stream->output().append("free\nheld\n");
  carrier.arrive(frame(0x88, ""));
  EXPECT_EQ(carrier.hang_up(), from_server(0x81, "free\n") + from_server(0x88, ""));
}

TEST_F(WebSocketStream, PauseHoldsInputAndACloseBehindIt) {
  waits = true;
  carrier.arrive(frame(0x81, "one\n") + frame(0x88, "\x03\xe8") + frame(0x81, "late\n"));
  EXPECT_TRUE(carrier.is_paused() && carrier.is_open());
  waits = false;
  stream->resume();
  carrier.settle();
  EXPECT_EQ(received, "one\n");
  EXPECT_EQ(stream, nullptr);
}

TEST_F(WebSocketStream, SlowReadersBacklogStaysUnsentAndItsPingsTakeNoRoom) {
  const std::string line = std::string(999, 'a') + "\n";
  carrier.peer_reads = false;
  for (int i = 0; i < 1000; ++i) {
    stream->output().append(line);
  }
  stream->flush();
  const size_t framed = carrier.unsent();
  EXPECT_GT(stream->unsent(), 800 * line.size());
  carrier.arrive(frame(0x89, "first") + frame(0x89, "last"));
  EXPECT_EQ(carrier.unsent(), framed);
  carrier.peer_reads = true;
  const std::string output = carrier.take_output();
  EXPECT_TRUE(output.contains(from_server(0x8a, "last")));
  EXPECT_EQ(output.size(), 1000 * from_server(0x81, line).size() + 6);
  EXPECT_EQ(unsent_when_told, 0);
}

TEST_F(WebSocketStream, CloseSendsAllOutputFirst) {
  const std::string line = std::string(mib, 'a') + "\n";
  stream->output().append(line + line);
  stream->close();
  carrier.settle();
  EXPECT_TRUE(carrier.hang_up() ==
              from_server(0x81, line) + from_server(0x81, line) + from_server(0x88, "\x03\xe8"));
}

}  // namespace
}  // namespace waybill::net::websocket
