#include "fuzz/amqp_conversation.hpp"

#include "message/properties.hpp"
#include "protocols/amqp/decoder.hpp"
#include "protocols/amqp/encoder.hpp"

namespace waybill::fuzz {
namespace {

void publish(Buffer& out, Bytes key, Bytes body) {
  using namespace amqp;
  const TableWriter headers = TableWriter().array("CC", ArrayWriter().text("copy").view());
  Properties properties;
  properties.set(Property::headers, headers.bytes());
  properties.set(Property::delivery_mode, "\2");
  properties.set(Property::expiration, "5000");
  MethodWriter(out, 1, Method::basic_publish)
      .u16(0)
      .short_string("x")
      .short_string(key)
      .flag(true);  // mandatory
  write_content(out, 1, {.properties = properties.encode(), .body = body}, least_frame_max);
}

}  // namespace

std::string valid_conversation() {
  using namespace amqp;
  constexpr uint8_t durable = 2;
  const TableWriter arguments =
      TableWriter().text("x-dead-letter-exchange", "amq.fanout").integer("x-max-priority", 3);
  Buffer out;
  const auto about = [&](Method method, Bytes name, const auto& add_rest) {
    MethodWriter writer(out, 1, method);
    add_rest(writer.u16(0).short_string(name));
  };
  about(Method::exchange_declare, "x",
        [](MethodWriter& rest) { rest.short_string("topic").u8(durable).long_string(""); });
  about(Method::queue_declare, "q",
        [&](MethodWriter& rest) { rest.u8(durable).long_string(arguments.bytes()); });
  about(Method::queue_bind, "q", [](MethodWriter& rest) {
    rest.short_string("x").short_string("a.#").u8(0).long_string("");
  });
  MethodWriter(out, 1, Method::basic_qos).u32(0).u16(5).flag(false);
  write_method(out, 1, Method::tx_select);
  publish(out, "a.b", "small");
  publish(out, "a", std::string(5000, 'x'));
  publish(out, "a.c", "");
  publish(out, "unbound", "returned");
  write_method(out, 1, Method::tx_commit);
  write_heartbeat(out);
  about(Method::basic_get, "q", [](MethodWriter& rest) { rest.flag(false); });
  about(Method::basic_get, "q", [](MethodWriter& rest) { rest.flag(false); });
  MethodWriter(out, 1, Method::basic_reject).u64(1).flag(false);
  MethodWriter(out, 1, Method::basic_ack).u64(2).flag(true);
  write_method(out, 1, Method::tx_commit);
  MethodWriter(out, 2, Method::channel_open).short_string("");
  MethodWriter(out, 2, Method::confirm_select).flag(false);
  MethodWriter(out, 2, Method::channel_close).u16(200).short_string("").u32(0);
  about(Method::basic_consume, "q",
        [](MethodWriter& rest) { rest.short_string("tag").u8(0).long_string(""); });
  return std::string(out.view());
}

std::string mutated(Bytes bytes, fakes::Chance& chance) {
  using namespace amqp;
  std::vector<std::string> frames;
  while (const auto frame = next_frame(bytes, least_frame_max)) {
    frames.emplace_back(bytes.substr(0, frame->payload.size() + frame_overhead));
    bytes.remove_prefix(frames.back().size());
  }
  for (uint64_t left = chance.between(1, 3); left > 0; --left) {
    std::string& frame = chance.pick(frames);
    const uint64_t kind = chance.below(8);
    if (kind == 0) {
      frame = chance.pick(frames);
    } else if (kind == 1) {
      frame.swap(chance.pick(frames));
    } else if (kind == 2) {
      const size_t size = chance.below(frame.size() - frame_overhead + 4);
      frame.resize(frame_front_size + size);
      frame += frame_end;
      put_big(&frame[3], static_cast<uint32_t>(size));
    } else {
      const size_t at = chance.between(kind == 3 ? 0 : frame_front_size, frame.size() - 1);
      frame[at] = static_cast<char>(kind == 4 ? 0xff : frame[at] ^ 1 << chance.below(8));
    }
  }
  std::string whole;
  for (const std::string& frame : frames) {
    whole += frame;
  }
  return whole;
}

}  // namespace waybill::fuzz
