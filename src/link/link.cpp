#include "link/link.hpp"

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "definitions/json.hpp"
#include "link/receiver.hpp"
#include "link/sender.hpp"

namespace waybill::link {
namespace {

// Often enough for any NAT.
constexpr Duration beat_interval = 5s;
constexpr Duration most_silence = 25s;
constexpr Duration bulk_memory = 10min;
constexpr size_t most_unsent = 128 * kib;
// One read may unpack to gigabytes, and others must have their turns meanwhile.
constexpr size_t most_in_a_burst = mib;
constexpr size_t cost_of_a_frame = 64;
constexpr size_t longest_reason = 500;
constexpr size_t max_json_size = 4 * mib;
// A hub has hundreds of links, and what it sends is seldom alike.
constexpr int hub_window_log = 15;
// The two ends may have other limits, and a message over ours must arrive to be parked.
constexpr size_t max_frame_size = 513 * mib;

}  // namespace

Link::Link(net::Stream& stream, const Terms& terms)
    : stream_(stream),
      side_(&terms.side),
      runs_(terms.runs),
      peer_(terms.peer),
      client_(terms.engine.context(), *terms.engine.find_host(engine::bus_host), terms.login,
              *this),
      outlet_(stream, side_->is_hub() ? hub_window_log : Unpacker::most_window_log,
              side_->is_hub() ? &client_.context().store.environment().workers : nullptr),
      unpacker_(max_frame_size),
      resume_timer_(client_.context().clock, [this] { go_on(); }),
      beat_timer_(client_.context().clock, [this] { beat(); }),
      heard_at_(client_.context().clock.uptime()) {
  beat_timer_.start(1ms);
}

Link::~Link() {
  ending_ = ending_.value_or("the connection was lost");
  wind_up();
}

void Link::start(engine::Queue& queue) {
  sender_ = std::make_unique<Sender>(*this, queue);
  receiver_ = std::make_unique<Receiver>(*this);
}

engine::Session& Link::session() {
  return sender_->session();
}

void Link::attach(Frame type, std::unique_ptr<Attachment> attachment) {
  attachments_.at(std::to_underlying(type)) = std::move(attachment);
}

void Link::send(Frame type, Bytes payload) {
  Buffer frame;
  begin_frame(frame, type, payload.size());
  frame.append(payload);
  write(frame.view(), type == Frame::file);
}

void Link::send(Frame type, const json::object& said) {
  send(type, to_valid_utf8(serialize_json(said)));
}

void Link::write(Bytes frames, bool is_bulk) {
  if (ending_) {
    return;
  }
  const Duration now = client_.context().clock.uptime();
  bulk_until_ = is_bulk ? now + bulk_memory : bulk_until_;
  outlet_.write(frames, now < bulk_until_);
}

bool Link::has_room() const {
  return outlet_.unsent() < most_unsent;
}

bool Link::sent() {
  if (ending_ || !has_room()) {
    return false;
  }
  // Messages go before files, which could take hours.
  if (sender_) {
    sender_->review();
  }
  for (const auto& attachment : attachments_) {
    if (attachment) {
      attachment->fill();
    }
  }
  return true;
}

void Link::resume() {
  resume_timer_.start_within(1ms);
}

void Link::go_on() {
  if (ending_) {
    wind_up();
    return;
  }
  if (sender_) {
    sender_->review();
    receiver_->review();
  }
  if (std::exchange(is_waiting_, false)) {
    heard_at_ = client_.context().clock.uptime();
    stream_.resume();
  }
}

void Link::synced() {
  if (sender_ && !ending_) {
    receiver_->synced();
    sender_->synced();
  }
}

void Link::burst_ended() {
  sender_->burst_ended();
}

void Link::expel(const Error& why) {
  close(why.text);
  wind_up();
}

void Link::close(const std::string& why, Parting parting) {
  if (!ending_) {
    std::string said(1, static_cast<char>(parting));
    said += cut_between_characters(why, longest_reason);
    send(Frame::goodbye, Bytes(said));
    ending_ = why;
    outlet_.close();
    resume();
  }
}

void Link::detach(const std::string& why) {
  keep_remnant();
  side_ = nullptr;
  close(why);
  wind_up();
}

void Link::keep_remnant() {
  const auto frame = unpacker_.unfinished();
  if (side_ != nullptr && receiver_ && frame && frame->type == Frame::parcel) {
    receiver_->keep_remnant(frame->payload);
  }
}

// The queue is free from here on, although the connection may take a while to close.
void Link::wind_up() {
  beat_timer_.stop();
  keep_remnant();
  attachments_ = {};
  receiver_.reset();
  sender_.reset();
  if (side_ != nullptr) {
    std::exchange(side_, nullptr)->ended(ending_.value());
  }
}

void Link::beat() {
  if (!is_waiting_ && silence() > most_silence) {
    ending_ = ending_.value_or(fmt::format("nothing has come for {} s", most_silence / 1s));
    stream_.abort();
    wind_up();
    return;
  }
  Buffer ping;
  ping.append_value(client_.context().clock.uptime().count());
  send(Frame::ping, ping.view());
  beat_timer_.start(beat_interval);
}

size_t Link::receive(Bytes bytes) {
  heard_at_ = client_.context().clock.uptime();
  Bytes rest = bytes;
  // A message and the mark that it has come must be in one batch.
  const storage::Journal::Group together(client_.context().store.journal());
  is_waiting_ = false;
  for (size_t spent = 0; !ending_ && !is_waiting_;) {
    if (spent > most_in_a_burst) {
      stream_.pause();
      stream_.resume();
      break;
    }
    const auto frame = unpacker_.front(rest);
    if (frame && !*frame) {
      break;
    }
    const auto taken =
        frame ? take((*frame)->type, (*frame)->payload) : std::unexpected(frame.error());
    if (!taken) {
      close(taken.error().text);
    } else if (*taken) {
      spent += cost_of_a_frame + (*frame)->payload.size();
      unpacker_.pop();
    } else {
      is_waiting_ = true;
      stream_.pause();
    }
  }
  if (receiver_) {
    receiver_->burst_ended();
  }
  return ending_ ? bytes.size() : bytes.size() - rest.size();
}

Result<bool> Link::take(Frame type, Bytes payload) {
  const auto done = [](const Result<>& result) {
    return result ? Result<bool>(true) : std::unexpected(result.error());
  };
  if (type == Frame::ping) {
    if (payload.size() != sizeof(int64_t)) {
      return fail(Errc::bad_frame, "a ping is malformed");
    }
    Buffer pong;
    pong.append(payload);
    pong.append_value(milliseconds_of(client_.context().clock.now()));
    if (has_room()) {
      send(Frame::pong, pong.view());
    }
    return true;
  }
  if (type == Frame::pong) {
    return done(take_pong(payload));
  }
  if (type == Frame::goodbye) {
    has_peer_stopped_ = payload.starts_with(static_cast<char>(Parting::stopping));
    payload.remove_prefix(payload.empty() ? 0 : 1);
    ending_ = fmt::format("the {} says: {}", side_->is_hub() ? "adapter" : "hub",
                          to_valid_utf8(std::string(payload.substr(0, longest_reason))));
    outlet_.close();
    resume();
    return true;
  }
  if (type <= Frame::control) {
    const auto said = parse_json(payload.substr(0, max_json_size));
    return said && said->is_object() ? done(side_->hear(*this, type, said->get_object()))
                                     : fail(Errc::bad_frame, "a frame is not a JSON object");
  }
  if (const auto& attachment = attachments_.at(std::to_underlying(type))) {
    return attachment->take(payload);
  }
  if (!sender_ || type == Frame::file) {
    return fail(Errc::unexpected_frame, "a frame has come out of turn");
  }
  const bool is_answer = type == Frame::stored || type == Frame::hold || type == Frame::go;
  return is_answer ? done(sender_->take(type, payload)) : receiver_->take(type, payload);
}

// One that has waited behind a backlog says little of the clocks.
Result<> Link::take_pong(Bytes payload) {
  const Clock& clock = client_.context().clock;
  ByteReader reader(payload);
  const Duration asked(reader.read<int64_t>());
  const auto answered = reader.read<uint64_t>();
  if (!reader.ok() || asked > clock.uptime() || asked < 0ms || answered > storage::never_ms) {
    return fail(Errc::bad_frame, "a pong is malformed");
  }
  round_trip_ = clock.uptime() - asked;
  if (round_trip_ <= 2 * best_round_trip_ + 50ms) {
    skew_ = Time(Duration(answered)) + round_trip_ / 2 - clock.now();
  }
  best_round_trip_ = std::min(best_round_trip_ + 10ms, round_trip_);
  return {};
}

}  // namespace waybill::link
