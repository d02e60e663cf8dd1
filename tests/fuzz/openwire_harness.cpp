#include "fuzz/openwire_harness.hpp"

#include "protocols/openwire/server.hpp"
#include "protocols/openwire/terms.hpp"
#include "protocols/openwire/wire.hpp"

namespace waybill::fuzz {
namespace {

using namespace std::string_view_literals;
using openwire::Draft;
using openwire::Form;
using openwire::Name;
using openwire::Type;
using openwire::Value;

// clang-format off
constexpr std::array likely_commands{
    Type::consumer_info, Type::consumer_info, Type::bytes_message, Type::bytes_message,
    Type::bytes_message, Type::text_message, Type::map_message, Type::stream_message, Type::message,
    Type::ack, Type::ack, Type::ack, Type::ack, Type::transaction_info, Type::transaction_info,
    Type::producer_info, Type::pull, Type::remove, Type::destination_info, Type::consumer_control,
    Type::remove_subscription, Type::connection_info, Type::keep_alive, Type::blob_message};
constexpr std::array destination_names{
    "q"sv, "q"sv, "q"sv, "q"sv, "a.b"sv, "a.>"sv, "q,topic://a.b"sv, "ActiveMQ.DLQ"sv,
    "Consumer.A.VirtualTopic.T"sv, "VirtualTopic.T"sv, "ActiveMQ.Advisory.TempQueue"sv, ""sv};
constexpr std::array likely_bytes{
    "\0\0\0\2hi"sv, "\0\0\0\1\0\1n\5\0\0\0\1"sv, "\x0c\0\0\0\1\x09\0\2\xc0\x80"sv,
    "\x78\x9c\x63\x60\x60\x60\0\0\0\4\0\1"sv, "\0\0\0\1\0\x13""AMQ_SCHEDULED_DELAY\2\x09"sv};
// clang-format on

class OpenWireActor {
 public:
  OpenWireActor(Bytes choices, openwire::Format format) : in_(choices), format_(format) {}

  bool is_done() const { return in_.at_end(); }
  const std::vector<Type>& heard() const { return heard_; }

  std::string opening(bool logs_in) {
    Buffer out;
    openwire::Terms{.format = format_, .silence = 30s}.write_answer(mib, out);
    encoder_.format = format_;
    if (logs_in) {
      encoder_.encode(Draft<Type::connection_info>().set(Name::client_id, "c"), out);
    }
    return std::string(out.view());
  }

  std::string next_frame() {
    objects_.clear();
    Buffer out;
    encoder_.encode(make(pick(likely_commands)), out);
    std::string frame(out.view());
    if (in_.read<uint8_t>() == UINT8_MAX) {
      const size_t at = in_.read<uint8_t>() % frame.size();
      const Bytes damage = in_.short_string().substr(0, frame.size() - at);
      frame.replace(at, damage.size(), damage);
    }
    return frame;
  }

  Result<> hear(Bytes output) {
    for (ByteReader reader(output); !reader.at_end();) {
      const auto command = decoder_.decode(reader.long_string());
      WAYBILL_TRY(command);
      heard_.push_back(command->type());
      if (const Value& id = (*command)[Name::message][Name::message_id]; !id.is_null()) {
        delivered_.emplace_back((*command)[Name::consumer], id);
      }
      decoder_.advance();
      decoder_.format = format_;
    }
    return {};
  }

 private:
  struct Delivered {
    Delivered(const Value& to, const Value& id)
        : consumer(to),
          producer(id[Name::producer]),
          message_id(Draft<Type::message_id>()
                         .set(Name::producer, *producer)
                         .set(Name::sequence, id[Name::sequence])
                         .set(Name::broker_sequence, id[Name::broker_sequence])) {}

    openwire::KeptObject consumer;
    openwire::KeptObject producer;
    Draft<Type::message_id> message_id;
  };

  template <typename List>
  const List::value_type& pick(const List& list) {
    return list[in_.read<uint8_t>() % list.size()];
  }
  bool one_in(uint8_t count) { return in_.read<uint8_t>() % count == count - 1; }

  // NOLINTBEGIN(misc-no-recursion): no layout that it makes contains itself
  Value make(Type type) {
    const openwire::Layout& layout = openwire::layout_of(type);
    auto& fields = objects_.emplace_back();
    for (size_t i = 0; i < layout.size; ++i) {
      const auto [form, name, since] = layout.slots.at(i);
      if (name != Name::unused) {
        fields.at(i) = form == Form::object || form == Form::cached ? make_object(type, name)
                                                                    : make_plain(type, form, name);
      }
    }
    if (type == Type::ack && !delivered_.empty()) {
      const Delivered& last = pick(delivered_);
      fields.at(layout.positions[std::to_underlying(Name::consumer)]) = *last.consumer;
      fields.at(layout.positions[std::to_underlying(Name::message_id)]) = last.message_id;
    }
    return {.number = std::to_underlying(type), .fields = fields.data()};
  }

  Value make_object(Type parent, Name name) {
    constexpr std::array places{Type::queue, Type::queue,           Type::queue,
                                Type::topic, Type::temporary_queue, Type::temporary_topic};
    constexpr std::array ids{Type::consumer_id, Type::consumer_id, Type::consumer_id,
                             Type::producer_id, Type::session_id};
    switch (name) {
      case Name::destination:
        return make(pick(places));
      case Name::reply_to:
        return one_in(4) ? make(pick(places)) : Value();
      case Name::consumer:
        return make(Type::consumer_id);
      case Name::producer:
        return make(Type::producer_id);
      case Name::message_id:
        return make(Type::message_id);
      case Name::transaction:
        return parent == Type::transaction_info || one_in(3) ? make(Type::local_transaction)
                                                             : Value();
      default:
        return parent == Type::remove ? make(one_in(64) ? Type::connection_id : pick(ids))
                                      : Value();
    }
  }
  // NOLINTEND(misc-no-recursion)

  Value make_plain(Type parent, Form form, Name name) {
    constexpr std::array<int64_t, 12> numbers{0, 0, 1, 1, 2, 2, 2, 4, 6, 3, -1, 1000};
    if (name == Name::text) {
      const bool is_place = parent >= Type::queue && parent <= Type::temporary_topic;
      return {.bytes = is_place ? pick(destination_names) : "ID:c"};
    }
    if (form == Form::text || form == Form::bytes) {
      const Bytes likely = form == Form::bytes ? pick(likely_bytes) : "n = 1";
      return {.bytes = !one_in(4) ? Bytes() : one_in(16) ? in_.short_string() : likely};
    }
    if (form == Form::flag || name == Name::session || name == Name::value) {
      return {.number = one_in(4) ? 1 : 0};
    }
    return {.number = one_in(64) ? in_.read<int64_t>() : pick(numbers)};
  }

  ByteReader in_;
  const openwire::Format format_;
  openwire::Encoder encoder_;
  openwire::Decoder::Scratch scratch_;
  openwire::Decoder decoder_{scratch_};
  std::deque<std::array<Value, openwire::Layout::max_size>> objects_;
  std::deque<Delivered> delivered_;
  std::vector<Type> heard_;
};

}  // namespace

Result<std::vector<Type>> converse_in_openwire(Bytes choices, const Staging& staging) {
  Stage stage(staging);
  fakes::FakeMachine& machine = stage.machine;
  const uint8_t bits = staging.splitting;
  OpenWireActor actor(choices, {.version = openwire::oldest_version + bits % 4,
                                .is_tight = (bits & 4) != 0,
                                .cache_size = static_cast<uint16_t>((bits & 8) != 0 ? 5 : 0)});
  Result<> outcome;
  WAYBILL_TRY(stage.run([&] {
    machine.engine().logins().add_temporary("guest", "guest");
    openwire::Server server(machine.engine(), {});
    net::FakeStream stream([&](net::Stream& accepted) { return server.accept(accepted); });
    const auto feed = [&](Bytes frames, Duration pause) {
      const size_t split = machine.chance.below(frames.size() + 1);
      for (const Bytes piece : {frames.substr(0, split), frames.substr(split)}) {
        stream.arrive(piece);
        settle(machine, stream);
      }
      machine.turn(pause);
      settle(machine, stream);
      outcome = outcome ? actor.hear(stream.take_output()) : outcome;
    };
    feed(actor.opening(staging.logs_in), 0ms);
    while (!actor.is_done()) {
      feed(actor.next_frame(), 5ms);
    }
    // Pulls, expiries, keep-alives and timeouts.
    for (const Duration silence : {60ms, 15'000ms, 60'000ms}) {
      feed("", silence);
    }
    return stream.hang_up();
  }));
  WAYBILL_TRY(outcome);
  return actor.heard();
}

}  // namespace waybill::fuzz
