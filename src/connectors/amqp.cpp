// The kind `amqp`, and its source, which consumes from another broker's queue.
#include "connectors/amqp.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "bus/envelope_check.hpp"

namespace waybill::connectors {
namespace {

using amqp::Method;

// A prefetch counts messages, however large they are.
constexpr size_t most_bytes_in_hand = 4 * mib;

json::object read_amqp_source(Form& form) {
  json::object settings = read_amqp_keys(form);
  settings["queue"] = form.name("queue");
  const int64_t prefetch = form.integer("prefetch", 1000);
  if (prefetch < 1 || prefetch > UINT16_MAX) {
    form.complain("prefetch", "must be from 1 to 65535");
  }
  settings["prefetch"] = prefetch;
  settings["trust_ids"] = form.flag(definitions::spelling(form, "trust-ids", "trust_ids"), true);
  return settings;
}

class Consumer final : public Source, AmqpLine {
 public:
  Consumer(const Site& site, Inlet& inlet)
      : AmqpLine(site.bus.loop(), amqp_terms(site, "source")),
        inlet_(inlet),
        prefix_(site.bus.http_envelope().name_of(envelope::prefix)),
        queue_(text_at(site.settings, "queue")),
        prefetch_(site.settings.at("prefetch").to_number<uint16_t>()),
        trusts_ids_(site.settings.at("trust_ids") == true),
        deadline_(clock(), [this] { drop(name() + " did not let it consume in time"); }) {}

  void poll() override {
    if (is_closed() && !is_stopping()) {
      deadline_.start(server().timeout);
      open();
    }
  }

  json::object details() const override { return {{"left_unacknowledged", left_}}; }

 private:
  void begin() override {
    method(Method::basic_qos).u32(0).u16(prefetch_).flag(false);
    method(Method::basic_consume).u16(0).short_string(queue_).short_string("").u8(0).u32(0);
  }

  Result<> take_method(Method kind, amqp::MethodFields& /*fields*/) override {
    if (kind == amqp::ok(Method::basic_consume)) {
      deadline_.stop();
      inlet_.succeeded();
    } else if (kind == Method::basic_cancel) {
      drop(fmt::format("{} has cancelled the consumer of '{}'", name(), queue_));
    }
    return {};
  }

  void lost(Loss loss) override {
    deadline_.stop();
    ++generation_;
    left_ = 0;
    inlet_.failed(std::move(loss.cause));
  }

  bool is_busy() const override { return bytes_in_hand_ > 0; }

  void take_message(uint64_t tag, const Message& message, bool is_too_large) override {
    if (is_stopping() || tag == 0) {
      return;
    }
    Item item = item_of(message);
    item.is_too_large = is_too_large;
    const size_t size = item.body.size() + item.properties.size();
    bytes_in_hand_ += size;
    if (bytes_in_hand_ > most_bytes_in_hand) {
      stream()->pause();
    }
    inlet_.send(std::move(item), [this, tag, size, generation = generation_](const Sent& sent) {
      bytes_in_hand_ -= size;
      if (stream() != nullptr && bytes_in_hand_ <= most_bytes_in_hand / 2) {
        stream()->resume();
      }
      // A tag means nothing to a later connection, which gets the message again.
      if (generation == generation_) {
        settle(tag, sent);
      }
    });
  }

  // To reject one that is not stored would lose it, unless its queue has a dead-letter exchange.
  void settle(uint64_t tag, const Sent& sent) {
    if (sent.refusal && !sent.is_parked) {
      ++left_;
      inlet_.failed("a message is left unacknowledged: " + sent.refusal->text);
      return;
    }
    method(Method::basic_ack).u64(tag).flag(false);
    if (left_ == 0) {
      inlet_.succeeded();
    }
  }

  // Without the prefix, and in lower case. Empty for a header that is not the envelope's.
  std::string field_named_by(Bytes header) const {
    std::string field(bus::starts_in_any_case(header, prefix_) ? header.substr(prefix_.size())
                                                               : "");
    std::ranges::transform(field, field.begin(),
                           [](unsigned char code) { return std::tolower(code); });
    return field;
  }

  Item item_of(const Message& message) const {
    Properties properties;
    if (!properties.decode(message.properties)) {
      properties = {};
    }
    // One that names its source has been on a bus, where its route and destination were spent.
    const bool has_travelled = properties.headers().find(prefix_ + "source").has_value();
    bool has_id = trusts_ids_ && !properties.get(Property::message_id).empty();
    TableWriter headers;
    for (const Field& header : properties.headers()) {
      const std::string field = field_named_by(header.name);
      if (field == "source" || (field == "message-id" && !trusts_ids_) ||
          (has_travelled && (field == "route" || field == "destination"))) {
        headers.add({fmt::format("{}original-{}", prefix_, field), header.type, header.value});
      } else if (header.name != "CC" && header.name != "BCC" && field != "original-routing-key" &&
                 !(has_travelled && field == "original-source")) {
        has_id |= field == "message-id" && !header.value.empty();
        headers.add(header);
      }
    }
    // Without an id, the filter would take many equal bodies for a loop.
    if (!has_id) {
      headers.text(prefix_ + "message-id", random_uuid());
    }
    headers.text(prefix_ + "original-routing-key", message.routing_key);
    if (properties.has(Property::user_id)) {
      headers.text(prefix_ + "original-user-id", properties.get(Property::user_id));
      properties.remove(Property::user_id);
    }
    if (!parse_number<uint32_t>(properties.get(Property::expiration))) {
      properties.remove(Property::expiration);
    }
    properties.set(Property::headers, headers.bytes());
    const Bytes type = properties.get(Property::type);
    return {.body = std::string(message.body),
            .parks_if_refused = true,
            .fallbacks = {{"data-type", std::string(type.empty() ? queue_ : type)},
                          {"data-action", "update"}},
            .properties = properties.encode()};
  }

  Inlet& inlet_;
  const std::string prefix_;
  const std::string queue_;
  const uint16_t prefetch_;
  const bool trusts_ids_;
  uint64_t generation_ = 0;  // of the connection
  size_t bytes_in_hand_ = 0;
  size_t left_ = 0;
  Timer deadline_;
};

}  // namespace

json::object read_amqp_keys(Form& form) {
  json::object settings = definitions::read_server_keys(form, amqp_scheme);
  settings["heartbeat"] = definitions::read_span(form, "heartbeat", "30s", 1h);
  if (form.finish(false) && definitions::server_of(settings, amqp_scheme).path.size() > UINT8_MAX) {
    form.complain("url", "names a virtual host of more than 255 bytes");
  }
  return settings;
}

AmqpLine::Terms amqp_terms(const Site& site, Bytes role) {
  return {definitions::server_of(site.settings, amqp_scheme),
          std::chrono::ceil<std::chrono::seconds>(span_at(site.settings, "heartbeat")),
          fmt::format("Waybill {} of {}", role, site.system),
          site.bus.engine().context().settings.max_message_size};
}

const Kind& amqp_bridge() {
  static const Kind kind{
      .name = "amqp",
      .read_recipient = read_amqp_recipient,
      .make_recipient = make_amqp_recipient,
      .read_source = read_amqp_source,
      .make_source = [](const Site& site, Inlet& inlet) -> std::unique_ptr<Source> {
        return std::make_unique<Consumer>(site, inlet);
      },
      .has_endpoint = true};
  return kind;
}

}  // namespace waybill::connectors
