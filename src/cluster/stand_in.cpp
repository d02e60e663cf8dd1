#include "cluster/stand_in.hpp"

namespace waybill::cluster {

StandIn::StandIn(Lobby& lobby, uint64_t key, engine::VirtualHost& host, engine::Login login)
    : lobby_(lobby),
      client_(lobby.context, host, std::move(login), *this),
      retry_timer_(lobby.context.clock, [this] { attempt(); }) {
  client_.stand_in_for(key);
}

StandIn::~StandIn() = default;

void StandIn::open(uint64_t session, uint16_t number) {
  sessions_.insert(session);
  lobby_.mirrors[session] = std::make_unique<Mirror>(*this, session, number);
}

void StandIn::close(uint64_t session, bool has_finished) {
  engine::Context& context = lobby_.context;
  const uint64_t version = context.topology_version;
  context.run_queues();  // its last rejections are dead-lettered before its queue can go
  sessions_.erase(session);
  const bool is_stopping = std::exchange(context.stopping, context.stopping || !has_finished);
  lobby_.mirrors.erase(session);
  context.stopping = is_stopping;
  if (!question_.empty()) {
    resume();  // it may have been waiting with that mirror
  }
  if (context.topology_version != version) {
    client_.await_definitions();
  }
}

void StandIn::cancel(Mirror& mirror, Bytes tag) {
  const uint64_t version = lobby_.context.topology_version;
  mirror.session().cancel(tag);
  if (lobby_.context.topology_version != version) {
    client_.await_definitions();
  }
}

void StandIn::leave() {
  client_.set_congested(true);
  while (!sessions_.empty()) {
    close(*sessions_.begin(), false);
  }
  lobby_.stand_ins.erase(client_.key());
}

// After a lost link another client may have taken it, and then both go on.
void StandIn::take_name(Reader& fields) {
  const bool is_taken = fields.flag();
  const Bytes name = fields.text();
  if (!is_taken || lobby_.context.is_follower() || !client_.take_name(name)) {
    client_.set_name(name);
  }
}

void StandIn::take_question(Bytes question) {
  question_ = question;
  attempt();
}

void StandIn::attempt() {
  if (question_.empty()) {
    return;
  }
  lobby_.context.run_queues();  // what it meets must follow from all that came before it
  Reader fields(question_);
  const auto request = fields.read<Request>();
  const bool is_gone = names_queue(request) && !emptied_ &&
                       !lobby_.context.queues.contains(Reader(fields.rest()).id());
  Buffer content;
  Writer answer(content);
  const Result<> done = is_gone ? Result<>() : carry_out(request, fields, answer);
  if (!done && done.error().code == Errc::pending) {
    return;
  }
  question_ = {};
  Buffer out;
  if (Frame frame(out, Type::answer); is_gone) {
    frame.values(client_.key(), Verdict::gone);
  } else if (done) {
    frame.values(client_.key(), Verdict::done).raw(content.view());
  } else {
    frame.values(client_.key(), Verdict::failed).error(done.error());
  }
  if (is_gone || request <= Request::delete_queue) {
    client_.await_definitions();
  } else if (request != Request::purge && request != Request::commit) {
    wire().stream().output().append(out.view());
    return;
  }
  send_when_synced(std::move(out));
}

void StandIn::secure(uint64_t number) {
  if (std::exchange(has_rejected_, false)) {
    await_outboxes();
  }
  Buffer out;
  Frame(out, Type::secured).values(client_.key(), number);
  send_when_synced(std::move(out));
}

// For its dead letters, and for what the duplicate filter must forget.
void StandIn::await_outboxes() {
  for (const auto& peer : lobby_.peers) {
    if (peer) {
      peer->outbox().vouch_to(client_);
    }
  }
}

void StandIn::send_when_synced(Buffer frame) {
  owed_.push_back({client_.demand_sync(), std::move(frame)});
  synced();
}

void StandIn::synced() {
  for (; !owed_.empty() && client_.is_synced(owed_.front().ticket); owed_.pop_front()) {
    wire().stream().output().append(owed_.front().frame.view());
  }
  if (!owed_.empty()) {
    client_.await_sync(owed_.front().ticket);
  }
}

void StandIn::note_delivery() {
  if (wire().stream().unsent() >= Lobby::congested_size && !is_linked()) [[unlikely]] {
    lobby_.crowded_out.push_back(*this);
    client_.set_congested(true);
  }
}

void StandIn::set_congested(bool is_congested) {
  is_congested_ = is_congested;
  client_.set_congested(is_congested || is_linked());
}

void StandIn::relieve() {
  unlink();
  client_.set_congested(is_congested_);
}

// Many clients share the link, so only a burst that is worth a system call gets one.
void StandIn::burst_ended() {
  if (wire().stream().unsent() >= 64 * kib) {
    wire().stream().flush();
  }
}

void StandIn::expel(const Error& why) {
  wire().frame(Type::expelled).values(client_.key()).error(why);
  leave();
}

void StandIn::time_out(engine::Session& session, const Error& why) {
  for (const uint64_t id : sessions_) {
    if (&lobby_.mirrors.at(id)->session() == &session) {
      wire().frame(Type::timed_out).values(id).error(why);
      session.set_window(0);
    }
  }
}

}  // namespace waybill::cluster
