// Runs the fuzzer's harness on a valid conversation, and on seeded mutations of it.
#include <map>

#include <gtest/gtest.h>

#include "fakes/chance.hpp"
#include "fuzz/amqp_harness.hpp"
#include "message/properties.hpp"
#include "protocols/amqp/decoder.hpp"
#include "protocols/amqp/encoder.hpp"

namespace waybill::amqp {
namespace {

void publish(Buffer& out, Bytes key, Bytes body) {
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

// It waits for no reply, so it must be valid whenever the broker acts on it.
std::string conversation() {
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

// Most changes leave the framing whole, or little but the frame decoder would see them.
std::string mutated(Bytes bytes, fakes::Chance& chance) {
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

TEST(Connection, AnswersTheSameWhereverTheInputIsSplit) {
  const std::vector expected{
      Method::connection_start,   Method::connection_tune,      ok(Method::connection_open),
      ok(Method::channel_open),   ok(Method::exchange_declare), ok(Method::queue_declare),
      ok(Method::queue_bind),     ok(Method::basic_qos),        ok(Method::tx_select),
      Method::basic_return,       ok(Method::tx_commit),        ok(Method::basic_get),
      ok(Method::basic_get),      ok(Method::tx_commit),        ok(Method::channel_open),
      ok(Method::confirm_select), Method::channel_close_ok,     ok(Method::basic_consume),
      Method::basic_deliver};
  const std::string bytes = fuzz::login() + conversation();
  for (uint8_t splitting = 0; splitting < 32; ++splitting) {
    const auto replies = fuzz::converse(
        bytes, {.logs_in = false, .is_cramped = splitting >= 16, .splitting = splitting});
    ASSERT_TRUE(replies) << replies.error().text;
    EXPECT_EQ(*replies, expected) << int{splitting};
  }
}

TEST(Connection, AnswersMutatedConversationsInWholeFrames) {
  const std::string valid = conversation();
  std::map<Method, int> counts;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    fakes::Chance chance(seed);
    const auto replies = fuzz::converse(
        mutated(valid, chance),
        {.is_cramped = chance.one_in(2), .splitting = static_cast<uint8_t>(chance.below(256))});
    ASSERT_TRUE(replies) << "seed " << seed << ": " << replies.error().text;
    for (const Method method : *replies) {
      ++counts[method];
    }
  }
  // The mutations reach every kind of ending.
  EXPECT_GT(counts[Method::connection_close], 10);
  EXPECT_GT(counts[Method::channel_close], 10);
  EXPECT_GT(counts[Method::basic_deliver], 10);
}

}  // namespace
}  // namespace waybill::amqp
