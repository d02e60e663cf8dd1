#include "fuzz/stomp_harness.hpp"

#include <ranges>

#include "base/text.hpp"
#include "protocols/stomp/server.hpp"

namespace waybill::fuzz {
namespace {

using namespace std::string_view_literals;

// clang-format off
constexpr std::array words{
    "\n\0"sv, "CONNECT\n"sv, "STOMP\n"sv, "DISCONNECT\n"sv, "UNSUBSCRIBE\n"sv, "SEND\n"sv,
    "SUBSCRIBE\n"sv, "ACK\nid:\x7f\n"sv, "NACK\nid:\x7f\n"sv,
    "BEGIN\ntransaction:t\n\n\0"sv, "COMMIT\ntransaction:t\n\n\0"sv, "ABORT\ntransaction:t\n\n\0"sv,
    "SEND\ndestination:/queue/q\n"sv, "SEND\ndestination:/topic/a.b\n"sv,
    "SEND\ndestination:/queue/q\npersistent:true\n\nbody\0"sv,
    "SUBSCRIBE\nid:0\ndestination:/queue/q\nack:client\n\n\0"sv,
    "SUBSCRIBE\nid:1\ndestination:/topic/a.#\n"sv, "UNSUBSCRIBE\nid:0\n\n\0"sv,
    "destination:/queue/q\n"sv, "destination:/amq/queue/q\n"sv, "destination:/reply-queue/q\n"sv,
    "destination:/exchange/amq.fanout\n"sv, "destination:/exchange/"sv, "destination:q\n"sv,
    "destination-type:MULTICAST\n"sv, "subscription-type:MULTICAST\n"sv, "%2F"sv,
    "id:0\n"sv, "id:1\n"sv, "transaction:t\n"sv, "receipt:r\n"sv, "content-length:"sv,
    "ack:client\n"sv, "ack:client-individual\n"sv, "requeue:false\n"sv, "prefetch-count:1\n"sv,
    "durable:true\n"sv, "auto-delete:false\n"sv, "auto-delete:true\n"sv, "exclusive:true\n"sv,
    "durable-subscription-name:n\n"sv, "x-queue-name:q\n"sv, "reply-to:/temp-queue/t\n"sv,
    "reply-to:"sv, "persistent:true\n"sv, "priority:"sv, "timestamp:"sv, "expiration:10\n"sv,
    "user-id:guest\n"sv, "x-delay:10\n"sv, "x-deduplication-header:d\n"sv, "x-max-length:1\n"sv,
    "x-overflow:reject-publish\n"sv, "x-dead-letter-exchange:amq.topic\n"sv, "x-expires:10\n"sv,
    "x-message-ttl:10\n"sv, "x-consumer-timeout:10\n"sv, "x-max-priority:3\n"sv,
    "x-ingress-timestamp:true\n"sv, "accept-version:1.1,1.2\n"sv, "heart-beat:100,100\n"sv,
    "host:"sv, R"(k\c:\n\\\r)"sv, "\r\n"sv};
// clang-format on

std::string play(fakes::FakeMachine& machine, Bytes bytes, const Staging& staging) {
  machine.engine().logins().add_temporary("guest", "guest");
  stomp::Server server(machine.engine(), {});
  net::FakeStream stream([&](net::Stream& accepted) { return server.accept(accepted); });
  std::string output;
  const auto feed = [&](Bytes text) {
    const size_t longest_piece = size_t{1} << staging.splitting % 16;
    while (!text.empty()) {
      const Bytes piece = text.substr(0, machine.chance.between(1, longest_piece));
      text.remove_prefix(piece.size());
      stream.arrive(piece);
      settle(machine, stream);
    }
    output += stream.take_output();
  };
  if (staging.logs_in) {
    feed(fmt::format("CONNECT\naccept-version:1.{}\nheart-beat:0,100\nclient-id:c\n\n{}",
                     staging.splitting % 3, '\0'));
  }
  for (size_t at = bytes.find(latest_id); at != Bytes::npos; at = bytes.find(latest_id)) {
    feed(bytes.substr(0, at));
    bytes.remove_prefix(at + 1);
    constexpr Bytes header = "\nmessage-id:";
    if (const size_t found = output.rfind(header); found != Bytes::npos) {
      const size_t start = found + header.size();
      feed(output.substr(start, output.find('\n', start) - start));
    }
  }
  feed(bytes);
  // Expiries, heart-beats and timeouts.
  for (const Duration silence : {20ms, 1000ms, 15'000ms, 60'000ms}) {
    machine.turn(silence);
    settle(machine, stream);
  }
  return output + stream.hang_up();
}

// On purpose, it shares nothing with the broker's decoder.
Result<std::string> take_frame(Bytes& output) {
  const Bytes head = output.substr(0, output.find("\n\n"));
  const Bytes command = head.substr(0, head.find('\n'));
  std::optional<size_t> length;
  for (const auto item : std::views::split(head, '\n') | std::views::drop(1)) {
    const Bytes line(item);
    const bool is_length = line.starts_with("content-length:");
    if (!line.contains(':') || line.contains('\0') || line.contains('\r') ||
        (is_length && length)) {
      return fail(Errc::bad_frame, "a {} frame has the line '{}'", command, escape_controls(line));
    }
    length = is_length ? parse_number<size_t>(line.substr(line.find(':') + 1)) : length;
  }
  const size_t end = head.size() + 2 + length.value_or(0);
  if (end >= output.size() || output[end] != '\0' ||
      (command != "CONNECTED" && command != "MESSAGE" && command != "RECEIPT" &&
       command != "ERROR")) {
    return fail(Errc::bad_frame, "the last {} bytes of output are no frame", output.size());
  }
  output.remove_prefix(end + 1);
  return std::string(command);
}

Result<std::vector<std::string>> commands_in(Bytes output) {
  std::vector<std::string> commands;
  while (!output.empty()) {
    if (!commands.empty() && commands.back() == "ERROR") {
      return fail(Errc::bad_frame, "{} bytes follow an ERROR", output.size());
    }
    if (output.starts_with('\n')) {
      output.remove_prefix(1);
      continue;
    }
    auto command = take_frame(output);
    WAYBILL_TRY(command);
    commands.push_back(*command);
  }
  return commands;
}

}  // namespace

Result<std::vector<std::string>> converse_in_stomp(Bytes bytes, const Staging& staging) {
  Stage stage(staging);
  const auto output = stage.run([&] { return play(stage.machine, bytes, staging); });
  WAYBILL_TRY(output);
  return commands_in(*output);
}

std::string expand_stomp_words(Bytes input) {
  std::string text;
  for (const char& byte : input) {
    const size_t code = static_cast<uint8_t>(byte);
    const bool is_word = code >= 0x80 && code - 0x80 < words.size();
    text += is_word ? words[code - 0x80] : Bytes(&byte, 1);
  }
  return text;
}

}  // namespace waybill::fuzz
