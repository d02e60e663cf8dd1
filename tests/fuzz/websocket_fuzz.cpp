// An input is two bytes of staging, and then the frames that a client sends to a protocol that
// echoes. However they are cut and paused, the answer must be well-formed frames with the same
// data. The input is also tried as the end of the handshake's headers.
#include "net/websocket.hpp"

#include "fakes/fake_stream.hpp"
#include "net/websocket_frames.hpp"

namespace waybill::net::websocket {
namespace {

constexpr uint64_t max_message_size = 1000;
constexpr Bytes handshake =
    "GET /ws HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";

class Echo final : public Protocol {
 public:
  Echo(Stream& stream, bool hesitates) : stream_(stream), hesitates_(hesitates) {}

  size_t receive(Bytes bytes) override {
    has_waited_ = hesitates_ && !has_waited_;
    if (has_waited_) {
      stream_.pause();
      stream_.resume();
      return 0;
    }
    stream_.output().append(bytes);
    return bytes.size();
  }
  void stop() override { stream_.close(); }

 private:
  Stream& stream_;
  const bool hesitates_;
  bool has_waited_ = false;
};

struct Reading {
  std::string data;
  std::optional<CloseCode> end;
};

Reading read_all(Bytes bytes, const FrameReader::Rules& rules) {
  FrameReader reader(rules);
  Buffer data;
  FrameReader::Read read;
  do {
    read = reader.read(bytes, data);
  } while (read && *read);
  return {std::string(data.view()), read ? std::nullopt : std::optional(read.error().code)};
}

void converse(Bytes bytes, uint8_t options, size_t piece_size) {
  const bool takes_text = (options & 1) != 0;
  const bool hesitates = (options & 2) != 0;
  Subprotocol echo{{"echo"},
                   [&](Stream& stream) { return std::make_unique<Echo>(stream, hesitates); }};
  if (takes_text) {
    echo.first_frame_size = [](Bytes output) { return std::min<size_t>(output.size(), 7); };
  }
  Clock clock;
  const HttpSettings settings;
  Server server({.max_message_size = max_message_size}, {echo});
  const auto http = serve_http(clock, settings, [&](const auto& call) { server.handle(*call); });

  FakeStream(http).arrive(fmt::format("{}{}\r\n\r\n", handshake, bytes));

  FakeStream stream(http);
  stream.arrive(fmt::format("{}\r\n", handshake));
  ensure(stream.take_output().starts_with("HTTP/1.1 101"));
  for (size_t at = 0; at < bytes.size(); at += piece_size) {
    stream.arrive(bytes.substr(at, piece_size));
  }
  const Reading sent =
      read_all(bytes, {.takes_text = takes_text, .max_message_size = max_message_size});
  const Reading echoed = read_all(stream.hang_up(), {.masked = false});
  // Text that goes wrong is passed on up to the piece that shows it.
  if (sent.end != CloseCode::invalid_text && echoed.end != CloseCode::invalid_text) {
    ensure(echoed.data == sent.data && echoed.end == sent.end);
  }
}

}  // namespace
}  // namespace waybill::net::websocket

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace waybill;
  ByteReader input(Bytes(reinterpret_cast<const char*>(data), size));
  const auto options = input.read<uint8_t>();
  const size_t piece_size = size_t{1} + input.read<uint8_t>();
  net::websocket::converse(input.rest(), options, piece_size);
  return 0;
}
