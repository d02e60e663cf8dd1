#include "relay/relay.hpp"

#include <array>
#include <span>

namespace bench {

Relay::Relay(uint16_t port, const char* log_path) : log_(log_path) {
  int on = 1;
  setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address = loopback(port);
  if (bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_, 1024) != 0) {
    fail_errno("listen");
  }
  epoll_event event{.events = EPOLLIN, .data = {.ptr = nullptr}};
  epoll_ctl(epoll_, EPOLL_CTL_ADD, listener_, &event);
}

void Relay::turn() {
  std::array<epoll_event, 1024> events;
  int ready = std::max(0, epoll_wait(epoll_, events.data(), events.size(), -1));
  for (const epoll_event& event : std::span(events).first(static_cast<size_t>(ready))) {
    auto* peer = static_cast<Peer*>(static_cast<Socket*>(event.data.ptr));
    if (peer == nullptr) {
      admit();
    } else if (peer->receive() && peer->flush()) {
      handle(*peer);
    } else {
      drop(*peer);
    }
  }
  for (Peer* peer : written_) {
    if (peers_.contains(peer)) {
      peer->flush();
    }
  }
  written_.clear();
  if (!batch_.empty()) {
    log_.append(batch_);
    log_.sync();
    batch_.clear();
  }
  for (Peer* peer : owed_confirm_) {
    confirm(*peer);
  }
  owed_confirm_.clear();
}

void Relay::admit() {
  int fd = accept(listener_, nullptr, nullptr);
  if (fd < 0) {
    return;
  }
  auto peer = std::make_unique<Peer>();
  peer->attach(epoll_, fd);
  Peer* key = peer.get();
  peers_[key] = std::move(peer);
}

void Relay::drop(Peer& peer) {
  std::erase(routes_[peer.hello.route], &peer);
  peers_.erase(&peer);
}

// Returns whether the peer has introduced itself. If not, it may have been dropped.
bool Relay::greet(Peer& peer) {
  RelayHello& hello = peer.hello;
  if (peer.in.size() < sizeof hello) {
    return false;
  }
  std::memcpy(&hello, peer.in.view().data(), sizeof hello);
  peer.in.consume(sizeof hello);
  if (hello.record_size == 0) {
    drop(peer);
    return false;
  }
  if (hello.is_consumer != 0) {
    routes_[hello.route].push_back(&peer);
  }
  write(peer, "+");
  return true;
}

void Relay::handle(Peer& peer) {
  const RelayHello& hello = peer.hello;
  if (hello.record_size == 0 && !greet(peer)) {
    return;
  }
  if (hello.is_consumer != 0) {
    peer.in.consume(peer.in.size());  // acks
    return;
  }

  size_t count = peer.in.size() / hello.record_size;
  if (count == 0) {
    return;
  }
  Bytes records = peer.in.view().substr(0, count * hello.record_size);
  for (Peer* consumer : routes_[hello.route]) {
    write(*consumer, records);
  }
  if (hello.durable != 0) {
    batch_ += records;
  }
  if (hello.confirm != 0) {
    owed_confirm_.push_back(&peer);
  }
  peer.records += count;
  peer.in.consume(records.size());
}

void Relay::write(Peer& peer, Bytes bytes) {
  if (peer.out.empty()) {
    written_.push_back(&peer);
  }
  peer.out.append(bytes);
}

// An AMQP basic.ack for everything so far.
void Relay::confirm(Peer& peer) {
  static const std::string ack =
      be<1>(1) + be<2>(1) + be<4>(13) + be<2>(60) + be<2>(80) + be<8>(0) + "\x01\xce";
  constexpr size_t tag_at = 11;
  store_be<8>(peer.out.append(ack) + tag_at, peer.records);
  peer.flush();
}

}  // namespace bench
