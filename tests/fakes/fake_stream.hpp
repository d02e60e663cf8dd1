// A Stream that keeps a socket's promises, to a peer whom the test plays.
#pragma once

#include "base/error.hpp"
#include "net/stream.hpp"

namespace waybill::net {

class FakeStream final : public Stream {
 public:
  explicit FakeStream(const ProtocolFactory& factory) : protocol_(factory(*this)) {}

  void arrive(Bytes bytes) {
    bytes_received_ += bytes.size();
    kept_.append(bytes);
    offer();
    settle();
  }

  // Runs turns until nothing moves. Returns whether anything did.
  bool settle() {
    bool moved = false;
    while (fill_output() && (resuming_ || (peer_reads && !sendable().empty()))) {
      moved = true;
      if (std::exchange(resuming_, false)) {
        paused_ = false;
        offer();
      }
      flush();
    }
    if (!open_) {
      protocol_.reset();
    }
    return moved;
  }

  // Returns all that was written and not yet taken.
  std::string hang_up() {
    abort();
    protocol_.reset();
    return taken_ + std::string(output_.view());
  }

  // What the peer has read since it was last asked.
  std::string take_output() {
    settle();
    return std::exchange(taken_, {});
  }

  void let_peer_read(size_t size) {
    const Bytes piece = sendable().substr(0, size);
    taken_ += piece;
    bytes_sent_ += piece.size();
    output_.consume(piece.size());
    if (open_ && !piece.empty()) {
      protocol_->sent();
    }
  }

  void stop() { protocol_->stop(); }
  bool is_open() const { return open_; }

  void flush() override {
    fill_output();
    let_peer_read(peer_reads ? SIZE_MAX : 0);
  }
  void resume() override { resuming_ |= paused_; }
  void drop_if_unreachable(Duration /*patience*/) override {}
  void close() override { open_ = false; }
  void abort() override { open_ = false; }
  Address local() const override { return {"127.0.0.1", 15672}; }
  Address peer() const override { return {"127.0.0.1", 50000}; }

  bool peer_reads = true;

 private:
  void schedule_flush() override {}

  // Returns whether it is still open.
  bool fill_output() {
    if (protocol_) {
      protocol_->fill_output(!open_);
    }
    return open_;
  }

  Bytes sendable() const { return output_.view().substr(0, output_limit_ - bytes_sent_); }

  void offer() {
    if (open_ && !paused_) {
      const size_t used = protocol_->receive(kept_.view());
      ensure(used <= kept_.size());
      kept_.consume(used);
    }
  }

  Buffer kept_;
  std::string taken_;
  bool open_ = true;
  bool resuming_ = false;
  std::unique_ptr<Protocol> protocol_;
};

}  // namespace waybill::net
