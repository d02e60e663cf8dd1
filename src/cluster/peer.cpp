#include "cluster/peer.hpp"

#include "base/log.hpp"

namespace waybill::cluster {

class Peer::Line final : public Wire {
 public:
  Line(Peer& owner, net::Stream& stream) : Wire(stream, owner.context_.clock), peer(&owner) {}
  ~Line() override {
    if (peer != nullptr) {
      peer->hang_up();
    }
  }

  void fill_output(bool /*is_last*/) override {
    if (peer != nullptr) {
      peer->write_settlements();
    }
  }
  void stop() override { stream().close(); }

  Peer* peer;  // null once it has hung up

 private:
  bool take(Type type, Reader& fields) override {
    peer->take(type, fields);
    return true;
  }
  void read_ended() override {
    if (peer != nullptr) {
      peer->listener_.read_ended();
    }
  }
};

std::string describe_node(const Holder& other, const Holder& self) {
  return other.node == self.node ? "" : fmt::format("{}/{}", other.node, other.address);
}

Peer::Peer(engine::Context& context, Surroundings& surroundings, Home home, Listener& listener)
    : context_(context),
      surroundings_(surroundings),
      listener_(listener),
      home_(home),
      outbox_(context, home) {}

Peer::~Peer() {
  if (line_ != nullptr) {
    line_->peer = nullptr;
    line_->drop();
  }
}

void Peer::review(const View& view) {
  const size_t number = std::to_underlying(home_);
  const Holder holder = number < view.homes.size() ? view.homes[number] : Holder();
  if (holder.run != run_) {
    hang_up();
    run_ = holder.run;
    node_ = holder.run != Run{} ? describe_node(holder, surroundings_.self()) : node_;
  }
  if (run_ != Run{} && line_ == nullptr && !attempt_) {
    dial();
  }
}

void Peer::dial() {
  attempt_ = surroundings_.dial(
      home_,
      [this](net::Stream& stream) {
        const Holder& self = surroundings_.self();
        auto line = std::make_unique<Line>(*this, stream);
        line->frame(Type::hello)
            .values(link_version, self.run, context_.home())
            .text(self.node)
            .text(self.address);
        line_ = line.get();
        const auto done = std::move(attempt_);
        return line;
      },
      [this](const Error& error) {
        log_debug("journal {} cannot be reached: {}", std::to_underlying(home_), error.text);
        attempt_.reset();
      });
}

void Peer::hang_up() {
  attempt_.reset();
  if (Line* line = std::exchange(line_, nullptr)) {
    line->peer = nullptr;
    line->drop();
  }
  settlements_.clear();
  holds_.clear();
  is_leaving_ = false;
  if (std::exchange(is_linked_, false)) {
    outbox_.take_back();
    listener_.lost(*this);
  }
}

void Peer::take(Type type, Reader& fields) {
  if (type == Type::welcome) {
    is_linked_ = fields.read<Run>() == run_;
    is_linked_ ? listener_.linked(*this) : hang_up();
  } else if (type == Type::stored) {
    const uint64_t id = fields.id();
    outbox_.note_stored(id, fields.read<Room>());
  } else if (type == Type::leaving) {
    is_leaving_ = true;
  } else {
    listener_.take(*this, type, fields);
  }
}

Frame Peer::frame(Type type) {
  write_settlements();
  return line_->frame(type);
}

void Peer::settle(uint64_t session, uint64_t tag, engine::Outcome outcome) {
  if (settlements_.empty()) {
    line_->stream().output();  // so that it is asked for them
  } else if (Settlement& run = settlements_.back();
             run.session == session && run.last + 1 == tag && run.outcome == outcome) {
    run.last = tag;
    return;
  }
  settlements_.push_back({session, tag, tag, outcome});
}

void Peer::write_settlements() {
  if (!settlements_.empty()) {
    Frame frame = line_->frame(Type::settlements);
    for (const Settlement& settlement : settlements_) {
      frame.values(settlement);
    }
    settlements_.clear();
  }
}

void Peer::hold_until(storage::Ticket ticket) {
  if (holds_.empty() || holds_.back().ticket < ticket) {
    write_settlements();
    net::Stream& stream = line_->stream();
    holds_.push_back({stream.bytes_sent() + stream.unsent(), ticket});
    stream.limit_output(holds_.front().offset);
  }
}

void Peer::end_turn() {
  while (!holds_.empty() && context_.store.journal().is_synced(holds_.front().ticket)) {
    holds_.pop_front();
    line_->stream().limit_output(holds_.empty() ? UINT64_MAX : holds_.front().offset);
  }
  if (takes_work() && !outbox_.is_empty()) {
    outbox_.send(*line_);
  }
}

}  // namespace waybill::cluster
