#include "protocols/line/line.hpp"

#include "base/log.hpp"

namespace waybill::protocols {
namespace {

// For last words that wait for a sync.
constexpr Duration leaving_patience = 10s;
constexpr Duration longest_usual_sync = 100ms;

}  // namespace

Line::Line(engine::Engine& engine, net::Stream& stream, Duration patience)
    : engine_(engine), timer_(engine.context().clock, [this] { tick(); }), stream_(stream) {
  timer_.start(patience);
}

void Line::open(engine::VirtualHost& host, engine::Login login) {
  client_.emplace(engine_.context(), host, std::move(login), *this);
}

size_t Line::appetite() const {
  // What is read and cannot be used has to be kept, by each of perhaps thousands of publishers.
  return client_ && !client_->context().store.is_pressed() ? max_read : 16 * kib;
}

bool Line::sent() {
  if (flooded_ && !is_flooded()) {
    stream_.resume();
  }
  const bool relieved =
      client_ && !left_ && client_->is_congested() && stream_.unsent() < congested_size / 2;
  if (relieved) {
    client_->set_congested(false);
  }
  return relieved;
}

// A large burst is worth a send of its own: the client can start on it, and the buffer is used
// again while it is still in the processor's cache.
void Line::burst_ended() {
  if (stream_.unsent() >= 4 * kib && !left_) {
    stream_.flush();
  }
}

void Line::add_hold(storage::Ticket ticket) {
  if (!client_->is_synced(ticket)) {
    holds_.push_back(
        {stream_.bytes_sent() + stream_.unsent(), ticket, engine_.context().clock.uptime()});
    stream_.limit_output(holds_.front().offset);
    client_->await_sync(ticket);
  }
}

bool Line::is_stalled() const {
  return !holds_.empty() && holds_.front().offset == stream_.bytes_sent() && !left_ &&
         engine_.context().clock.uptime() > holds_.front().since + longest_usual_sync;
}

void Line::send_heartbeat(Buffer frame) {
  if (!is_stalled()) {
    output().append(frame.view());
    return;
  }
  for (Hold& hold : holds_) {
    hold.offset += frame.size();
  }
  frame.append(output().view());
  output().clear();
  output().append(frame.view());
  stream_.limit_output(holds_.front().offset);
}

void Line::synced() {
  if (holds_.empty()) {
    return;
  }
  std::erase_if(holds_, [&](const Hold& hold) { return client_->is_synced(hold.ticket); });
  stream_.limit_output(holds_.empty() ? UINT64_MAX : holds_.front().offset);
  if (!holds_.empty()) {
    client_->await_sync(holds_.front().ticket);
  } else if (left_) {
    stream_.close();
  }
}

void Line::cut(const Error& why) {
  log_warning("cutting the connection from {}: {}", stream_.peer().text(), why.text);
  left_ = true;
  stream_.abort();
}

void Line::note_hindrance(engine::Hindrance hindrance) {
  const bool blocked = hindrance != engine::Hindrance::none;
  if (hindrance != engine::Hindrance::busy && std::exchange(blocked_, blocked) != blocked) {
    const Duration interval = heartbeat() > 0s ? heartbeat() : 60s;
    stream_.drop_if_unreachable(blocked ? 2 * interval : 0s);
    announce(hindrance);
  }
}

bool Line::has_been_heard() {
  return std::exchange(received_at_tick_, stream_.bytes_received()) != stream_.bytes_received() ||
         (stream_.is_paused() && !flooded_);
}

void Line::leave() {
  left_ = true;
  if (holds_.empty()) {
    timer_.stop();
    stream_.close();
  } else {
    timer_.start(leaving_patience);
  }
}

void Line::wind_down() {
  left_ = true;
  if (client_ && !client_->sessions().empty()) {
    client_->set_congested(true);
    client_->context().run_queues();
  }
}

engine::ConnectionDetails Line::details() const {
  const net::Address peer = stream_.peer();
  const net::Address local = stream_.local();
  engine::ConnectionDetails details{
      .name = fmt::format("{} -> {}", peer.text(), local.text()),
      .peer_host = peer.host,
      .peer_port = peer.port,
      .host = local.host,
      .port = local.port,
      .heartbeat = std::chrono::ceil<std::chrono::seconds>(heartbeat())};
  if (const net::TlsSession* tls = stream_.tls()) {
    details.tls_protocol = tls->protocol;
    details.tls_cipher = tls->cipher;
    details.peer_subject = tls->peer_subject;
  }
  return details;
}

void Line::count_bytes(engine::Meter& meter) const {
  meter.set(engine::Count::bytes_received, stream_.bytes_received());
  meter.set(engine::Count::bytes_sent, stream_.bytes_sent());
}

}  // namespace waybill::protocols
