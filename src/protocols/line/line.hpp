// What a client's connection is on any wire protocol: its place in the engine, output that waits
// for a sync, flow control both ways, and signs of life. The engine's thread only.
#pragma once

#include <vector>

#include "engine/engine.hpp"
#include "engine/session.hpp"
#include "net/stream.hpp"

namespace waybill::protocols {

// What became of a frame.
enum class Step : uint8_t {
  done,
  wait,  // it is offered again when the connection is resumed
};

inline Result<Step> as_step(Result<> result) {
  WAYBILL_TRY(result);
  return Step::done;
}

// A request that another engine has yet to answer is made again.
inline Result<Step> or_wait(Result<Step> step) {
  return !step && step.error().code == Errc::pending ? Step::wait : std::move(step);
}

// A subclass owns the sessions, so they go before the client does.
class Line : public net::Protocol, public engine::Client::Connection {
 public:
  size_t appetite() const override;
  bool sent() override;

  net::Stream& stream() const { return stream_; }
  // Once it is open.
  engine::Client& client() { return client_.value(); }
  const engine::Client& client() const { return client_.value(); }

  Buffer& output() { return stream_.output(); }
  // After each message that is written: consumers get no more while the output is backed up.
  void note_delivery() {
    if (stream_.unsent() >= congested_size) [[unlikely]] {
      client_->set_congested(true);
    }
  }

  // What is written from now on leaves only once the ticket is synced. Input is handled meanwhile,
  // so replies keep their order and still share syncs.
  void hold_until(storage::Ticket ticket) {
    if (holds_.empty() || holds_.back().ticket < ticket) [[unlikely]] {
      add_hold(ticket);
    }
  }
  // The same, for all that has been done so far.
  void hold_until_synced() { hold_until(client_->demand_sync()); }
  // In a cluster, where what is done at once on a single node takes a moment.
  void hold_until_done_everywhere() {
    if (client_ && engine_.context().cluster != nullptr) {
      hold_until_synced();
    }
  }

  // Whether the client may publish this much now. If not, it is resumed when that may have changed.
  bool admit(size_t size) {
    const engine::Hindrance hindrance = client_->admit(size);
    if (hindrance != engine::Hindrance::none || blocked_) [[unlikely]] {
      note_hindrance(hindrance);
    }
    return hindrance == engine::Hindrance::none;
  }

 protected:
  // tick() is called after `patience`, and whenever the timer is started again.
  Line(engine::Engine& engine, net::Stream& stream, Duration patience);

  virtual void tick() = 0;
  // Its publishes have begun to be held for more than a moment, or with `none` no longer are.
  virtual void announce(engine::Hindrance /*hindrance*/) {}
  // How often the client has promised to be heard from. Zero if it has not.
  virtual Duration heartbeat() const = 0;

  void resume() override { stream_.resume(); }
  void synced() override;
  void cut(const Error& why) override;
  void burst_ended() override;
  // Without what only the protocol knows.
  engine::ConnectionDetails details() const override;
  void count_bytes(engine::Meter& meter) const override;

  void open(engine::VirtualHost& host, engine::Login login);
  bool has_client() const { return client_.has_value(); }
  bool is_blocked() const { return blocked_; }

  // Ask before each frame. While it is true the frame must wait, since the client asks and never
  // reads the answers.
  bool is_flooded() {
    constexpr size_t margin = 4 * mib;
    flooded_ = stream_.unsent() > margin &&
               stream_.unsent() > margin + engine_.context().settings.max_message_size;
    return flooded_;
  }

  // Since the last call. A client that is not being read counts as heard from.
  bool has_been_heard();
  bool has_been_quiet() const {
    return (stream_.bytes_sent() == written_at_tick_ && stream_.unsent() == 0) || is_stalled();
  }
  // All that may go has gone, and the rest has long been waiting for a sync.
  bool is_stalled() const;
  // It passes output that is stalled, or the client would give up on a database's failover.
  void send_heartbeat(Buffer frame);
  void note_written() { written_at_tick_ = stream_.bytes_sent() + stream_.unsent(); }

  // Closes the stream once its last words may go. If that takes too long, tick() is called.
  void leave();
  bool has_left() const { return left_; }
  // First in the destructor of a subclass with sessions: their last rejections must be
  // dead-lettered before its queues go, with no delivery to it.
  void wind_down();

  engine::Engine& engine_;
  Timer timer_;

 private:
  static constexpr size_t congested_size = 256 * kib;

  struct Hold {
    uint64_t offset;
    storage::Ticket ticket;
    Duration since;
  };

  void add_hold(storage::Ticket ticket);
  void note_hindrance(engine::Hindrance hindrance);

  net::Stream& stream_;
  std::optional<engine::Client> client_;
  std::vector<Hold> holds_;
  uint64_t written_at_tick_ = 0;
  uint64_t received_at_tick_ = 0;
  bool blocked_ = false;
  bool flooded_ = false;
  bool left_ = false;
};

}  // namespace waybill::protocols
