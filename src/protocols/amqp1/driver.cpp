#include "protocols/amqp1/driver.hpp"

#include "base/encodings.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "protocols/amqp1/proton.hpp"
#include "protocols/amqp1/writer.hpp"

namespace waybill::amqp1 {
namespace {

// Of a transfer frame as Proton writes it, with a tag of eight bytes.
constexpr size_t most_transfer_overhead = 64;

void fill_data(pn_data_t* data, Bytes encoded) {
  pn().data_clear(data);
  if (!encoded.empty()) {
    pn().data_decode(data, encoded.data(), encoded.size());
  }
}

void fill_symbols(pn_data_t* data, std::span<const Bytes> names) {
  Buffer encoded;
  Writer(encoded).symbols(names);
  fill_data(data, encoded.view());
}

// Proton does not keep a performative within the client's frame size, which may be 512 bytes.
std::string fitted(const std::string& text, pn_transport_t* transport) {
  constexpr size_t rest_of_frame = 160;
  const size_t frame = pn().transport_get_remote_max_frame(transport);
  const size_t room = frame == 0 ? 2 * kib : std::min(2 * kib, frame - rest_of_frame);
  return std::string(cut_between_characters(to_valid_utf8(escape_controls(text)), room));
}

void fill_condition(pn_condition_t* to, const Condition* why, pn_transport_t* transport) {
  if (why != nullptr) {
    pn().condition_set_name(to, why->name);
    pn().condition_set_description(to, fitted(why->description, transport).c_str());
    fill_data(pn().condition_info(to), why->info);
  }
}

}  // namespace

Result<> Driver::load() {
  if (!pn().is_loaded()) {
    return fail(Errc::not_implemented,
                "libqpid-proton-core.so.10 cannot be loaded; install the package libqpid-proton11");
  }
  return {};
}

Driver::Driver(net::Stream& stream, Duration idle_timeout) : stream_(stream) {
  ensure(pn().connection_driver_init(&driver_, nullptr, nullptr) == 0);
  pn().transport_set_server(driver_.transport);
  pn().transport_set_max_frame(driver_.transport, max_frame_size);
  pn().transport_set_channel_max(driver_.transport, highest_channel);
  // It announces half of this. The connection does the timing.
  pn().transport_set_idle_timeout(driver_.transport, 2 * idle_timeout.count());
  take_events();  // the first binds the transport
  push(amqp_header);
}

Driver::~Driver() {
  pn().connection_driver_destroy(&driver_);
}

void Driver::push(Bytes bytes) {
  while (!bytes.empty()) {
    const pn_rwbytes_t room = pn().connection_driver_read_buffer(&driver_);
    if (room.size == 0) {
      return;
    }
    const Bytes piece = bytes.substr(0, room.size);
    put_bytes(room.start, piece);
    pn().connection_driver_read_done(&driver_, piece.size());
    bytes.remove_prefix(piece.size());
  }
}

Result<> Driver::feed(const Frame& frame) {
  begun_ = nullptr;
  attached_ = nullptr;
  deliveries_.clear();
  const Bytes body = frame.performative.encoded;
  const size_t size = frame_header_size + body.size();
  if (const pn_rwbytes_t room = pn().connection_driver_read_buffer(&driver_); room.size >= size)
      [[likely]] {
    put_bytes(put_frame_header(room.start, size, FrameType::amqp, frame.channel), body);
    pn().connection_driver_read_done(&driver_, size);
  } else {
    std::array<char, frame_header_size> header{};
    push({header.data(), put_frame_header(header.data(), size, FrameType::amqp, frame.channel)});
    push(body);
  }
  has_work_ = true;
  take_events();
  if (frame.what != Descriptor::close && pn().connection_driver_read_closed(&driver_))
      [[unlikely]] {
    const char* why = pn().condition_get_description(pn().transport_condition(driver_.transport));
    return fail(Errc::malformed, "{}", why != nullptr ? why : "a frame cannot be decoded");
  }
  return {};
}

void Driver::take_events() {
  while (pn_event_t* event = pn().connection_driver_next_event(&driver_)) {
    const pn_event_type_t type = pn().event_type(event);
    if (type == PN_DELIVERY) {
      deliveries_.push_back(pn().event_delivery(event));
    } else if (type == PN_SESSION_REMOTE_OPEN) {
      begun_ = pn().event_session(event);
    } else if (type == PN_LINK_REMOTE_OPEN) {
      attached_ = pn().event_link(event);
    }
  }
}

void Driver::produce() {
  has_work_ = false;
  // Less than this means that its buffer was not full, and so that there is no more.
  constexpr size_t least_buffer_size = 512;
  pn_bytes_t bytes{};
  do {
    bytes = pn().connection_driver_write_buffer(&driver_);
    if (bytes.size > 0) {
      stream_.output().append({bytes.start, bytes.size});
      pn().connection_driver_write_done(&driver_, bytes.size);
    }
  } while (bytes.size >= least_buffer_size);
  take_events();
}

void Driver::open(const std::string& container, std::span<const Bytes> capabilities,
                  Bytes properties) {
  pn().connection_set_container(driver_.connection, container.c_str());
  fill_symbols(pn().connection_offered_capabilities(driver_.connection), capabilities);
  fill_data(pn().connection_properties(driver_.connection), properties);
  pn().connection_open(driver_.connection);
  produce();
}

void Driver::close(const Condition* why) {
  flush();
  fill_condition(pn().connection_condition(driver_.connection), why, driver_.transport);
  pn().connection_close(driver_.connection);
  produce();
}

void Driver::begin(pn_session_t* session) {
  pn().session_open(session);
  produce();
}

void Driver::end(pn_session_t* session) {
  flush();
  pn().session_close(session);
  produce();
  pn().session_free(session);
  produce();
}

void Driver::attach(pn_link_t* link, const Terms& terms, Endpoint* owner) {
  pn().link_set_context(link, owner);
  const bool sends = pn().link_is_sender(link);
  pn_terminus_t* source = pn().link_source(link);
  pn_terminus_t* target = pn().link_target(link);
  pn().terminus_copy(source, pn().link_remote_source(link));
  pn().terminus_copy(target, pn().link_remote_target(link));
  pn_terminus_t* ours = sends ? source : target;
  // Proton takes a source with no address for none.
  if (sends ? !terms.is_refused : terms.has_client_source) {
    pn().terminus_set_type(source, PN_SOURCE);
  }
  if (terms.is_refused) {
    pn().terminus_set_type(ours, PN_UNSPECIFIED);
  }
  if (!terms.address.empty()) {
    pn().terminus_set_address(ours, std::string(terms.address).c_str());
  }
  if (!terms.capabilities.empty()) {
    fill_symbols(pn().terminus_capabilities(ours), terms.capabilities);
  }
  if (terms.is_durable) {
    pn().terminus_set_durability(ours, PN_DELIVERIES);
    pn().terminus_set_expiry_policy(ours, PN_EXPIRE_NEVER);
  }
  fill_data(pn().terminus_filter(source), terms.filters);
  pn().link_set_snd_settle_mode(link, pn().link_remote_snd_settle_mode(link));
  pn().link_set_rcv_settle_mode(link,
                                sends ? pn().link_remote_rcv_settle_mode(link) : PN_RCV_FIRST);
  pn().link_set_max_message_size(link, terms.max_message_size);
  pn().link_open(link);
  produce();
}

void Driver::detach(pn_link_t* link, bool closes, const Condition* why) {
  flush();
  fill_condition(pn().link_condition(link), why, driver_.transport);
  (closes ? pn().link_close : pn().link_detach)(link);
  produce();
}

void Driver::release(pn_link_t* link) {
  pn().link_set_context(link, nullptr);
  pn().link_free(link);
  produce();
}

int Driver::credit(pn_link_t* link) {
  return pn().link_credit(link);
}

void Driver::grant(pn_link_t* link, int credit) {
  pn().link_flow(link, credit);
  has_work_ = true;
}

void Driver::advance(pn_link_t* link) {
  pn().link_advance(link);
  has_work_ = true;
}

void Driver::settle(pn_delivery_t* delivery, const Verdict& verdict) {
  pn_disposition_t* local = pn().delivery_local(delivery);
  Descriptor state = verdict.state;
  if (!verdict.transaction.empty()) {
    Buffer encoded;
    Writer(encoded).list([&](Writer& fields) {
      fields.binary(verdict.transaction);
      if (verdict.state != Descriptor::declared) {
        fields.describe(verdict.state).list([](Writer& /*outcome*/) {});
        state = Descriptor::transactional_state;
      }
    });
    fill_data(pn().disposition_data(local), encoded.view());
  } else if (verdict.why) {
    fill_condition(pn().disposition_condition(local), &*verdict.why, driver_.transport);
  }
  settle(delivery, state);
}

void Driver::settle(pn_delivery_t* delivery, Descriptor state) {
  if (state != Descriptor::none) {
    pn().delivery_update(delivery, std::to_underlying(state));
  }
  pn().delivery_settle(delivery);
  has_work_ = true;
}

pn_delivery_t* Driver::start_delivery(pn_link_t* link, uint64_t tag) {
  std::array<char, sizeof tag> bytes{};
  put(bytes.data(), tag);
  return pn().delivery(link, {bytes.size(), bytes.data()});
}

uint64_t Driver::tag_of(pn_delivery_t* delivery) {
  return waybill::load<uint64_t>(pn().delivery_tag(delivery).start);
}

Endpoint* Driver::owner_of(pn_delivery_t* delivery) {
  return static_cast<Endpoint*>(pn().link_get_context(pn().delivery_link(delivery)));
}

size_t Driver::max_payload_size() const {
  const size_t theirs = pn().transport_get_remote_max_frame(driver_.transport);
  return (theirs == 0 ? max_frame_size : std::min(theirs, max_frame_size)) - most_transfer_overhead;
}

// Proton is given one byte, and its frame is then lengthened.
void Driver::transfer(pn_delivery_t* delivery, size_t size, Ending ending) {
  flush();  // so that this frame is the only one
  Buffer& out = stream_.output();
  const size_t start = out.size();
  pn_link_t* link = pn().delivery_link(delivery);
  pn().link_send(link, "", 1);
  if (ending == Ending::unsettled) {
    pn().link_advance(link);
  } else if (ending == Ending::settled) {
    pn().delivery_settle(delivery);
  }
  produce();
  const size_t written = out.size() - start;
  if (written <= frame_header_size || load_big<uint32_t>(out.data() + start) != written)
      [[unlikely]] {
    log_error("cutting the AMQP 1.0 connection from {}: Proton did not write a transfer",
              stream_.peer().text());
    stream_.abort();
    return;
  }
  put_big(out.data() + start, static_cast<uint32_t>(written - 1 + size));
  out.commit(out.data() + out.size() - 1);
}

uint32_t Driver::spend_credit(pn_link_t* link) {
  const int spent = pn().link_drained(link);
  produce();
  return spent;
}

}  // namespace waybill::amqp1
