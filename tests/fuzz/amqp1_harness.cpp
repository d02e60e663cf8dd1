#include "fuzz/amqp1_harness.hpp"

#include <map>

#include "protocols/amqp1/frame.hpp"
#include "protocols/amqp1/sections.hpp"
#include "protocols/amqp1/server.hpp"
#include "protocols/amqp1/writer.hpp"

namespace waybill::fuzz {
namespace {

using amqp1::Descriptor;
using amqp1::Type;
using amqp1::Writer;
using Fill = std::function<void(Writer&)>;

constexpr std::array<Bytes, 8> amqp1_addresses{
    "q", "topic://t", "", "/queues/q", "/exchanges/amq.topic/t", "topic://#", "t::q", "amq.temp.x"};

Writer& uint_field(Writer& out, uint32_t value) {
  return out.number(Type::uint32, value);
}

class Amqp1Player {
 public:
  explicit Amqp1Player(Bytes script) : script_(script) {}

  bool has_more() const { return !script_.at_end(); }

  std::string greeting() {
    Buffer sasl;
    Writer(sasl).describe(Descriptor::sasl_init).list([](Writer& out) { out.symbol("ANONYMOUS"); });
    std::string bytes(amqp1::sasl_header);
    bytes += framed(sasl.view(), amqp1::FrameType::sasl) + std::string(amqp1::amqp_header);
    bytes += frame(Descriptor::open, [](Writer& out) { uint_field(out.string("c").null(), 512); });
    return bytes + begin();
  }

  std::string next() {
    using enum Amqp1Move;
    const auto move = static_cast<Amqp1Move>(script_.read<uint8_t>() % std::to_underlying(count));
    const auto number = script_.read<uint8_t>();
    switch (move) {
      case attach_sender:
      case attach_receiver:
        return attach(move == attach_receiver, number);
      case flow:
        return frame(Descriptor::flow, [&](Writer& out) {
          uint_field(uint_field(out.null(), (number & 4) != 0 ? 2 : 1000), 0);
          uint_field(uint_field(uint_field(out, 1000), 4 + number % 4).null(), number / 16);
          out.null().boolean((number & 8) != 0);
        });
      case send:
      case send_part:
        return transfer(number, message(number), move == send_part);
      case send_bytes:
        return transfer(0, take(number), false);
      case control:
        return transfer(3, request(number), false);
      case dispose:
        return disposition(number);
      case detach:
        return frame(Descriptor::detach,
                     [&](Writer& out) { uint_field(out, number % 8).boolean(number >= 8); });
      case end_and_begin: {
        const std::string end = frame(Descriptor::end, [](Writer& /*out*/) {});
        return end + begin();
      }
      case patch:
        patch_ = {number, script_.read<char>()};
        return {};
      default:
        return std::string(take(number));
    }
  }

 private:
  Bytes take(size_t size) { return script_.bytes(std::min(size, script_.rest().size())); }

  std::string framed(Bytes body, amqp1::FrameType type) {
    std::string bytes = std::string(amqp1::empty_frame).append(body);
    amqp1::put_frame_header(bytes.data(), bytes.size(), type, 0);
    if (const auto patch = std::exchange(patch_, {})) {
      bytes[patch->first % bytes.size()] = patch->second;
    }
    return bytes;
  }

  std::string frame(Descriptor what, const Fill& fill, Bytes payload = {}) {
    Buffer body;
    Writer(body).describe(what).list(fill);
    body.append(payload);
    return framed(body.view(), amqp1::FrameType::amqp);
  }

  std::string begin() {
    next_id_ = 0;
    unfinished_.clear();
    return frame(Descriptor::begin, [](Writer& out) {
      uint_field(uint_field(uint_field(out.null(), 0), 1000), 1000);
    });
  }

  // Handle 3 is the coordinator's, and handle 7 has no source.
  std::string attach(bool receives, uint8_t number) {
    const uint32_t handle = number % 4 + (receives ? 4 : 0);
    const Bytes address = amqp1_addresses[number / 4 % amqp1_addresses.size()];
    const Fill terminus = [&](Writer& out) {
      uint_field(out.string(address), (number & 32) != 0 ? 2 : 0).null().null();
      out.boolean(address.empty() && (receives || number >= 128));
      if (receives && number >= 192) {
        out.null().symbol("copy").map([](Writer& filters) {
          filters.symbol("f").raw(Bytes("\0\x80\0\0\x46\x8c\0\0\0\4\xa1\3n=1", 15));
        });
      }
    };
    return frame(Descriptor::attach, [&](Writer& out) {
      uint_field(out.string(fmt::format("l|{}", handle)), handle).boolean(receives);
      out.number<uint8_t>(Type::uint8, number / 64 == 1 ? 1 : 2).null();
      receives&& handle != 7 ? out.describe(Descriptor::source).list(terminus) : out.null();
      out.describe(handle == 3 ? Descriptor::coordinator : Descriptor::target).list(terminus);
    });
  }

  static std::string message(uint8_t number) {
    Buffer bytes;
    Writer out(bytes);
    out.describe(Descriptor::header).list([&](Writer& fields) { fields.boolean(number % 3 == 0); });
    out.describe(Descriptor::properties).list([](Writer& fields) {
      uint_field(fields, 7).null().string("q").string("subject").string("topic://t");
    });
    out.describe(Descriptor::application_properties).map([&](Writer& items) {
      uint_field(items.string("n"), number % 2);
    });
    out.describe(Descriptor::amqp_value).list([&](Writer& items) {
      items.string(std::string(number >= 128 ? 1500 : 5, 'x')).map([](Writer& /*none*/) {});
    });
    return std::string(bytes.view());
  }

  static std::string request(uint8_t number) {
    Buffer bytes;
    Writer out(bytes);
    out.describe(Descriptor::amqp_value);
    if (number % 4 == 0) {
      out.describe(Descriptor::declare).list([](Writer& /*none*/) {});
    } else {
      out.describe(Descriptor::discharge).list([&](Writer& fields) {
        fields.binary(std::to_string(1 + number / 4 % 3)).boolean(number % 4 == 3);
      });
    }
    return std::string(bytes.view());
  }

  std::string transfer(uint8_t number, Bytes payload, bool has_more) {
    const uint32_t handle = number % 4;
    const auto [place, is_first] = unfinished_.emplace(handle, next_id_);
    const uint32_t id = place->second;
    next_id_ += is_first ? 1 : 0;
    if (!has_more) {
      unfinished_.erase(place);
    }
    const Fill fields = [&](Writer& out) {
      uint_field(uint_field(out, handle), id).binary("tag").null();
      out.boolean((number & 4) != 0).boolean(has_more).null();
      if ((number & 8) != 0) {
        out.describe(Descriptor::transactional_state).list([](Writer& state) {
          state.binary("1");
        });
      }
    };
    return frame(Descriptor::transfer, fields, has_more ? Bytes() : payload);
  }

  std::string disposition(uint8_t number) {
    const Fill outcome = [&](Writer& out) {
      out.describe(static_cast<Descriptor>(0x24 + number / 4 % 4)).list([&](Writer& fields) {
        fields.boolean(true).boolean(number >= 128);
      });
    };
    return frame(Descriptor::disposition, [&](Writer& out) {
      uint_field(uint_field(out.boolean(true), number % 4), (number & 16) != 0 ? 100 : number % 4);
      out.boolean((number & 32) == 0);
      if ((number & 64) == 0) {
        outcome(out);
      } else {
        out.describe(Descriptor::transactional_state).list([&](Writer& state) {
          outcome(state.binary("1"));
        });
      }
    });
  }

  ByteReader script_;
  std::optional<std::pair<size_t, char>> patch_;
  uint32_t next_id_ = 0;
  std::map<uint32_t, uint32_t> unfinished_;  // delivery ids, by handle
};

// Stands in for AMQP 0-9-1, which has a fuzz target of its own.
struct Deaf final : net::Protocol {
  size_t receive(Bytes bytes) override { return bytes.size(); }
  void stop() override {}
};

std::string play_amqp1(fakes::FakeMachine& machine, Bytes script, const Staging& staging) {
  machine.engine().logins().add_temporary("guest", "guest");
  amqp1::Server server{machine.engine(), {}};
  net::FakeStream stream(
      [&](net::Stream& accepted) { return server.accept(accepted, std::make_unique<Deaf>()); });
  const auto feed = [&](Bytes bytes) {
    while (!bytes.empty()) {
      const Bytes piece = bytes.substr(0, machine.chance.between(1, 8U << staging.splitting % 10));
      bytes.remove_prefix(piece.size());
      stream.arrive(piece);
      settle(machine, stream);
    }
  };
  Amqp1Player player(script);
  feed(staging.logs_in ? player.greeting() : std::string(amqp1::sasl_header));
  // Frames that come in one read meet what the ones before them have left unfinished.
  for (std::string bytes; player.has_more() && stream.is_open();) {
    bytes += player.next();
    if (staging.splitting < 128 || !player.has_more() || machine.chance.one_in(4)) {
      feed(std::exchange(bytes, {}));
    }
  }
  for (const Duration silence : {20ms, 15'000ms}) {
    machine.turn(silence);
    settle(machine, stream);
  }
  const std::string output = stream.take_output();
  return output + stream.hang_up();
}

Result<std::vector<Descriptor>> performatives_in(Bytes output) {
  std::vector<Descriptor> performatives;
  std::map<uint32_t, std::string> messages;  // by handle
  for (ByteReader rest(output); !rest.at_end();) {
    if (rest.rest().starts_with("AMQP")) {
      rest.bytes(amqp1::amqp_header.size());
      continue;
    }
    ByteReader body(rest.bytes(rest.big<uint32_t>() - sizeof(uint32_t)));
    if (body.big<uint32_t>() >> 24 == 2 && body.at_end()) {
      continue;
    }
    const amqp1::Value performative = amqp1::read_value(body);
    if (size_t budget = SIZE_MAX; !body.ok() || !amqp1::is_well_formed(performative, budget)) {
      return fail(Errc::bad_frame, "frame {} of the output is malformed", performatives.size());
    }
    const auto fields = amqp1::fields_of<6>(performative);
    const Descriptor what = performatives.emplace_back(performative.described());
    if (what == Descriptor::transfer) {
      std::string& message = messages[fields[0].uint32()].append(body.rest());
      if (!fields[5].is_true()) {
        WAYBILL_TRY(amqp1::Sections().read(std::exchange(message, {})));
      }
    } else if (what == Descriptor::attach) {
      messages.erase(fields[1].uint32());
    }
  }
  return performatives;
}

}  // namespace

Result<std::vector<Descriptor>> converse_in_amqp1(Bytes script, const Staging& staging) {
  Stage stage(staging);
  const auto output = stage.run([&] { return play_amqp1(stage.machine, script, staging); });
  WAYBILL_TRY(output);
  return performatives_in(*output);
}

}  // namespace waybill::fuzz
