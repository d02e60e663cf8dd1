#include "cluster/wire.hpp"

#include "base/log.hpp"

namespace waybill::cluster {
namespace {

// Longer than a lease, so that the database is the first to say who is dead.
constexpr Duration beat_interval = 1s;
constexpr int most_silent_beats = 6;

}  // namespace

Wire::Wire(net::Stream& stream, Clock& clock)
    : stream_(stream), beat_timer_(clock, [this] { beat(); }) {
  beat_timer_.start(beat_interval);
}

size_t Wire::receive(Bytes bytes) {
  Bytes rest = bytes;
  while (!is_dropped_ && rest.size() >= Frame::header_size &&
         rest.size() >= load<uint32_t>(rest.data())) {
    const Bytes whole = rest.substr(0, load<uint32_t>(rest.data()));
    Reader fields(whole);
    fields.read<uint32_t>();
    const auto type = fields.read<Type>();
    if (type != Type::beat && !take(type, fields)) {
      stream_.pause();
      break;
    }
    if (!fields.ok()) {
      log_error("dropping a link to {}, which sent a malformed frame of type {}",
                stream_.peer().text(), std::to_underlying(type));
      drop();
    }
    rest.remove_prefix(whole.size());
  }
  read_ended();
  return bytes.size() - rest.size();
}

void Wire::drop() {
  is_dropped_ = true;
  beat_timer_.stop();
  stream_.abort();
}

void Wire::beat() {
  const bool is_heard =
      std::exchange(received_at_beat_, stream_.bytes_received()) != stream_.bytes_received();
  silent_beats_ = is_heard || stream_.is_paused() ? 0 : silent_beats_ + 1;
  if (silent_beats_ > most_silent_beats) {
    log_warning("dropping a silent link to {}", stream_.peer().text());
    drop();
    return;
  }
  frame(Type::beat);
  beat_timer_.start(beat_interval);
}

}  // namespace waybill::cluster
