// A session's life. session_subscriptions.cpp has its subscriptions.
#include "protocols/mqtt/session.hpp"

#include "protocols/mqtt/sessions.hpp"

namespace waybill::mqtt {
namespace {

// The time of day may jump, and timers do not follow it.
constexpr Duration longest_sleep = 1h;

}  // namespace

Session::Session(Sessions& home, std::string key, engine::VirtualHost& host,
                 std::shared_ptr<const engine::User> user, bool lasts)
    : home_(home),
      key_(std::move(key)),
      host_(host),
      user_(std::move(user)),
      notes_(lasts ? &context().ledger : nullptr, key_),
      timer_(context().clock, [this] { wake(); }) {}

engine::Context& Session::context() const {
  return home_.context();
}

Duration Session::time_left() const {
  const Duration away = attendant_ == nullptr ? context().clock.now() - left_at_ : 0ms;
  return std::chrono::seconds(expiry_s_) - std::max(away, 0ms);
}

void Session::save() {
  if (is_stored()) {
    TableWriter note;
    note.text("user", user_->name).integer("expiry", expiry_s_);
    if (attendant_ == nullptr) {
      note.integer("left", milliseconds_of(left_at_));
    }
    notes_.put(Notes::Kind::session, {}, note.bytes());
  }
}

void Session::restore(Notes::Kind kind, Bytes name, Bytes note) {
  const Table fields(note);
  if (kind == Notes::Kind::session) {
    expiry_s_ = fields.integer("expiry");
    // If a crash ended its connection, its client could not have come back before now.
    const auto left = fields["left"].integer();
    left_at_ = left ? Time(Duration(*left)) : context().clock.now();
    save();
    restore_subscriptions();
    timer_.start(1ms);
  } else if (kind == Notes::Kind::share) {
    if (!join(std::string(name), std::string(fields.text(engine::narrowing::filter)),
              options_in(fields))) {
      notes_.erase(kind, name);
    }
  } else if (kind == Notes::Kind::inbox) {
    inbox_.emplace(name, options_in(fields));
  } else if (kind != Notes::Kind::replay) {
    flights_.restore(kind, name, note);
  } else if (subscriptions_.contains(name)) {
    make_replay().restore(name, note);
  } else {
    notes_.erase(kind, name);
  }
}

void Session::attach(Attendant& attendant, uint32_t expiry_s) {
  attendant_ = &attendant;
  expiry_s_ = expiry_s;
  has_lost_queue_ = false;
  timer_.stop();
  save();
  if (queue_ != nullptr) {
    // Each message that has left the queue has used an id, even one that expired there.
    flights_.number_from(
        static_cast<uint16_t>(queue_->meter.counts()[engine::Count::publish] - queue_->size()));
    attendant.consume(*queue_);
  }
  for (const auto& [name, share] : shares_) {
    attendant.consume(*share.queue);
  }
  resume_inbox();
}

void Session::detach() {
  attendant_ = nullptr;
  inbox_address_.clear();
  left_at_ = context().clock.now();
  if (can_be_resumed()) {
    flights_.interrupt();
    save();
  }
  wake();
}

void Session::end(const Fault& why) {
  expiry_s_ = 0;
  if (attendant_ != nullptr) {
    attendant_->evict(why);
    return;
  }
  notes_.erase_all();
  replay_.reset();
  while (!shares_.empty()) {
    leave(shares_.begin());
  }
  if (engine::Queue* queue = std::exchange(queue_, nullptr)) {
    host_.remove(*queue, user_->name);
  }
  home_.forget(*this);
}

void Session::wake() {
  if (attendant_ != nullptr) {
    if (has_lost_queue_) {
      attendant_->evict({Code::administrative_action,
                         "a queue of its session has been deleted, or is no longer its own"});
    }
    return;
  }
  if (!can_be_resumed()) {
    end({});
  } else if (expiry_s_ != never_expires) {
    timer_.start(std::min(time_left(), longest_sleep));
  }
}

void Session::lose(const engine::Queue& queue) {
  if (&queue == queue_) {
    queue_ = nullptr;
    replay_.reset();
    subscriptions_.clear();
    notes_.erase_all();
    expiry_s_ = 0;
  } else if (shares_.erase(queue.name()) > 0) {
    notes_.erase(Notes::Kind::share, queue.name());
  } else {
    return;
  }
  has_lost_queue_ = true;
  timer_.start(1ms);
}

void Session::lose_inbox() {
  inbox_address_.clear();
  has_lost_queue_ = true;
  timer_.start(1ms);
}

}  // namespace waybill::mqtt
