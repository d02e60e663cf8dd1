#include "cluster/chair.hpp"

#include "cluster/reports.hpp"

namespace waybill::cluster {
namespace {

constexpr Duration refresh_patience = 1s;

// Empty if that run is not known.
Bytes node_of(const View& view, Run run) {
  for (const auto* holders : {&view.fronts, &view.homes}) {
    if (const auto found = std::ranges::find(*holders, run, &Holder::run);
        found != holders->end()) {
      return found->node;
    }
  }
  return {};
}

}  // namespace

Chair::Chair(engine::Engine& engine, Surroundings& surroundings)
    : context_(engine.context()),
      surroundings_(surroundings),
      herald_(engine, surroundings),
      next_home_(context_.next_queue_id),
      timer_(context_.clock, [this] { conclude(); }) {}

// Lasting queues take turns among all journals. One that serves a single client is put on that
// client's node, so that its messages cross no network.
Home Chair::choose_home(const engine::QueueDeclaration& declaration, const engine::Client* client) {
  if (engine::is_kept_queue(declaration.name)) {
    return Home::main;
  }
  const size_t count = context_.settings.membership.value().home_count;
  const bool stays_near = declaration.exclusive || declaration.auto_delete ||
                          declaration.arguments.text("x-queue-leader-locator") == "client-local";
  if (!stays_near || client == nullptr) {
    return static_cast<Home>(next_home_++ % count);
  }
  if (client->key() == client->id()) {  // this engine's own, such as a call of the API
    return Home::main;
  }
  const View& view = surroundings_.view();
  const Bytes node = node_of(view, engine::run_of_client(client->key()));
  for (size_t step = 0; step < view.homes.size(); ++step) {
    const size_t number = (context_.next_queue_id + step) % view.homes.size();
    if (view.homes[number].run != Run{} && view.homes[number].node == node) {
      return static_cast<Home>(number);
    }
  }
  return Home::main;
}

void Chair::remove_queues_of_the_dead(const View& view) {
  std::vector<Run> living{view.newest};
  for (const auto* holders : {&view.fronts, &view.homes}) {
    std::ranges::transform(*holders, std::back_inserter(living), &Holder::run);
  }
  if (std::exchange(living_, living) == living) {
    return;
  }
  for (const uint64_t id : keys_of(context_.queues)) {
    engine::Queue* queue = find_in(context_.queues, id);
    if (queue != nullptr && queue->owner_key() != 0 &&
        view.is_over(engine::run_of_client(queue->owner_key()))) {
      queue->host().remove(*queue, {});
    }
  }
}

void Chair::inquire(Run whom, Bytes question, Member::Reply done) {
  if (Guest* guest = find_in(guests_, whom)) {
    inquiries_[++last_number_] = {whom, std::move(done)};
    guest->frame(Type::inquiry).values(last_number_).raw(question);
  } else {
    unanswerable_.push_back(std::move(done));
    timer_.start_within(1ms);
  }
}

void Chair::refresh(std::function<void()> done) {
  Refresh& refresh = refreshes_.emplace_back(
      Refresh{++last_number_, context_.clock.uptime() + refresh_patience, {}, std::move(done)});
  for (const auto& [run, guest] : guests_) {
    if (guest->home() != Home::none) {
      refresh.awaited.insert(run);
      guest->frame(Type::refresh).values(refresh.number);
    }
  }
  timer_.start_within(refresh.awaited.empty() ? 1ms : refresh_patience);
}

void Chair::greet(Guest& guest) {
  guests_[guest.run()] = &guest;
  herald_.greet(guest);
}

void Chair::forget(const Guest& guest) {
  herald_.forget(guest);
  guests_.erase(guest.run());
  for (const uint64_t number : keys_of(inquiries_)) {
    if (inquiries_.at(number).whom == guest.run()) {
      unanswerable_.push_back(std::move(inquiries_.extract(number).mapped().done));
    }
  }
  note_report(guest.run(), UINT64_MAX);
  timer_.start_within(1ms);
}

void Chair::take(Guest& guest, Type type, Reader& fields) {
  if (type == Type::reply) {
    take_reply(fields);
    return;
  }
  const uint64_t number = fields.id();
  if (type == Type::has_definitions) {
    herald_.take_version(guest, number);
  } else if (type == Type::barrier) {
    herald_.take_barrier(guest, number);
  } else if (type == Type::report) {
    take_report(context_, fields);
    note_report(guest.run(), number);
    conclude();
  } else if (engine::Queue* ended = find_in(context_.queues, number)) {
    ended->host().remove(*ended, fields.text());
  }
}

void Chair::take_reply(Reader& fields) {
  if (auto inquiry = inquiries_.extract(fields.id())) {
    const Member::Reply& done = inquiry.mapped().done;
    fields.flag() ? done(std::string(fields.rest())) : done(std::unexpected(fields.error()));
  }
}

void Chair::note_report(Run from, uint64_t number) {
  for (Refresh& refresh : refreshes_) {
    if (refresh.number <= number) {
      refresh.awaited.erase(from);
    }
  }
}

void Chair::conclude() {
  for (const Member::Reply& done : std::exchange(unanswerable_, {})) {
    done(fail(Errc::io, "that part of the cluster cannot be reached at the moment"));
  }
  const Duration now = context_.clock.uptime();
  const uint64_t last = last_number_;
  while (!refreshes_.empty() && refreshes_.front().number <= last &&
         (refreshes_.front().awaited.empty() || refreshes_.front().deadline <= now)) {
    const auto done = std::move(refreshes_.front().done);
    refreshes_.pop_front();
    done();
  }
  if (!refreshes_.empty()) {
    timer_.start_within(refreshes_.front().deadline - now);
  }
}

}  // namespace waybill::cluster
