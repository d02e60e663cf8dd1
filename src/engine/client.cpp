#include "engine/client.hpp"

#include "base/random.hpp"
#include "engine/session.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::engine {
namespace {

// Past the backlog limit, a publisher may add this many messages for each time that the queue has
// shrunk by twice as many.
constexpr uint32_t lag_step = 100;
// A client that also consumes may have the acknowledgements that would shrink the queue waiting
// behind its publish. It is slowed, and never stopped.
constexpr Duration longest_lag_for_consumers = 100ms;

}  // namespace

Client::Client(Context& context, VirtualHost& host, Login login, Connection& connection)
    : context_(context),
      host_(host.shared_from_this()),
      login_(std::move(login)),
      id_(context.next_client_id++),
      connected_at_(context.clock.now()),
      connection_(connection),
      lag_timer_(context.clock, [this] { resume_at_size_ = UINT64_MAX; }) {
  context.clients[id_] = this;
}

Client::~Client() {
  attachment.reset();
  context_.clients.erase(id_);
  set_name({});
  remove_exclusive_queues();
}

Result<> Client::take_name(Bytes name) {
  if (name.size() > UINT8_MAX) {
    return fail(Errc::precondition_failed, "a client id is longer than 255 bytes");
  }
  if (context_.is_follower()) {
    WAYBILL_TRY(context_.cluster->take_name(*this, name));
  } else if (const Client* other = find_in(host_->client_names, name);
             other != nullptr && other != this) {
    return fail(Errc::resource_locked, "another connection to vhost '{}' has the client id '{}'",
                host_->name(), name);
  }
  if (std::exchange(has_taken_name_, true)) {
    host_->client_names.erase(name_);
  }
  name_ = name;
  if (!context_.is_follower()) {
    host_->client_names[name_] = this;
  }
  if (attachment) {
    context_.cluster->note_name(*this);
  }
  return {};
}

void Client::set_name(Bytes name) {
  if (std::exchange(has_taken_name_, false)) {
    host_->client_names.erase(name_);
  }
  if (std::exchange(name_, name) != name && attachment) {
    context_.cluster->note_name(*this);
  }
}

void Client::remove_exclusive_queues() {
  if (owned_.empty()) {
    return;
  }
  while (!owned_.empty()) {
    host_->remove(owned_.front(), user_name());
  }
  await_definitions();
}

std::string Client::request_token() const {
  return context_.cluster != nullptr ? context_.cluster->request_token(*this) : random_token();
}

void Client::review_access() {
  if (!login_.is_valid(context_.clock.now())) {
    connection_.expel({Errc::forced, user().removed
                                         ? fmt::format("user '{}' is deleted", user_name())
                                         : "its token has expired or is revoked"});
  } else if (!user().may_enter(host_->name())) {
    connection_.expel({Errc::forced, fmt::format("access to vhost '{}' is withdrawn from user '{}'",
                                                 host_->name(), user_name())});
  } else {
    for (Session& session : sessions_) {
      session.cancel_forbidden_consumers();
    }
  }
}

void Client::sample(Duration uptime) {
  connection_.count_bytes(meter);
  meter.sample(uptime, false);
  for (Session& session : sessions_) {
    session.meter.sample(uptime, false);
  }
  context_.access_changed |= !login_.is_valid(context_.clock.now());  // tokens expire
}

void Client::adopt(Session& session) {
  sessions_.push_back(session);
}

void Client::set_congested(bool congested) {
  if (std::exchange(congested_, congested) == congested) {
    return;
  }
  if (attachment) [[unlikely]] {
    context_.cluster->note_congestion(*this);
  }
  if (!congested) {
    // Sessions take turns to be first, or one could keep the connection to itself.
    sessions_.shift_forward();
    for (Session& session : sessions_) {
      session.offer_consumers();
    }
  }
}

storage::Ticket Client::demand_sync() {
  if (attachment) [[unlikely]] {
    context_.cluster->secure(*this);
  }
  return context_.store.journal().demand_sync();
}

void Client::rely_on(const std::shared_ptr<const uint64_t>& count, uint64_t mark) {
  if (*count >= mark) {
    return;
  }
  const storage::Ticket ticket = context_.store.journal().demand_batch();
  for (auto one = reliances_.rbegin(); one != reliances_.rend() && one->ticket == ticket; ++one) {
    if (one->promise.count == count) {
      one->promise.mark = std::max(one->promise.mark, mark);
      return;
    }
  }
  std::erase_if(reliances_, [](const Reliance& one) { return one.promise.is_kept(); });
  reliances_.push_back({ticket, {count, mark}});
}

void Client::await_definitions() {
  if (context_.cluster != nullptr) {
    const Promise promise = context_.cluster->definitions_everywhere();
    rely_on(promise.count, promise.mark);
  }
}

bool Client::has_all_promised(storage::Ticket until) const {
  const auto open = std::ranges::find_if(reliances_, [&](const Reliance& one) {
    return one.ticket > until || !one.promise.is_kept();
  });
  return open == reliances_.end() || open->ticket > until;
}

void Client::await_sync(storage::Ticket ticket) {
  if (!Link<Syncing>::is_linked()) {
    awaited_ = ticket;
    context_.syncing_clients.push_back(*this);
  }
  awaited_ = std::min(awaited_, ticket);
}

void Client::review_sync() {
  if (is_synced(awaited_)) {
    connection_.synced();
  } else {
    context_.syncing_clients.push_back(*this);
  }
}

void Client::note_lag(const Queue& queue) {
  if (lag_allowance_ > 0) {
    --lag_allowance_;
    return;
  }
  lagging_ = queue.index().weak_from_this();
  resume_at_size_ = std::max(context_.settings.backlog_limit,
                             queue.size() - std::min<uint64_t>(queue.size(), 2 * lag_step));
  if (std::ranges::any_of(sessions_, &Session::is_consuming)) {
    lag_timer_.start(longest_lag_for_consumers);
  }
}

bool Client::is_lagging() {
  const auto index = lagging_.lock();
  if (index && index->ready().count > resume_at_size_ && Queue::of(*index).consumer_count() > 0) {
    return true;
  }
  if (index) {
    lag_allowance_ = lag_step - 1;
  }
  lagging_.reset();
  lag_timer_.stop();
  return false;
}

Hindrance Client::hindrance(size_t size) {
  using Admission = storage::Store::Admission;
  if (is_lagging()) {
    return Hindrance::backlog;
  }
  if (context_.cluster != nullptr) {
    if (const Hindrance found = context_.cluster->hindrance(*this); found != Hindrance::none) {
      return found;
    }
  }
  const Admission admission = context_.store.admit(size);
  if (admission == Admission::granted) {
    return Hindrance::none;
  }
  return admission == Admission::busy ? Hindrance::busy : Hindrance::disk;
}

Hindrance Client::hold(size_t size) {
  held_for_ = hindrance(size);
  held_size_ = size;
  if (held_for_ != Hindrance::none && !Link<Held>::is_linked()) {
    context_.held_clients.push_back(*this);
  }
  return held_for_;
}

void Client::review_hold() {
  if (hindrance(held_size_) == held_for_) {
    context_.held_clients.push_back(*this);
  } else {
    connection_.resume();
  }
}

}  // namespace waybill::engine
