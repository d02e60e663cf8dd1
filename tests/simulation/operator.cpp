#include "simulation/operator.hpp"

#include "message/annotations.hpp"

namespace waybill::simulation {

using engine::Action;
using engine::Job;

// Each stays in every checkpoint, and the disk is tiny.
constexpr size_t most_jobs = 16;

struct Operator::Walk {
  std::string queue;
  Part part;
  Model::Moment since;
  std::function<void(Listing)> done;
  Listing listing;
};

Operator::Operator(fakes::FakeMachine& machine, Model& model, Witness& witness)
    : machine_(machine), model_(model) {
  witness.job_watcher = [this](const Event& event, const Model::Stay& stay) {
    Watched& job = jobs_.at(std::string(event.user));
    require(job.is_running && event.queue->name == job.order.queue && job.selects(event.id, stay),
            "is taken by a job that is not meant for it", event.id);
    job.steps.push_back(model_.change());
    return job.order.handling.to.value_or("");
  };
}

void Operator::browse(engine::Queue& queue, Part part, std::function<void(Listing)> done) {
  walk_on(std::make_shared<Walk>(Walk{queue.name(), part, model_.next_moment(), std::move(done)}),
          {});
}

void Operator::walk_on(const std::shared_ptr<Walk>& walk, storage::Cursor from) {
  const auto take = [this, walk](const storage::Slice& slice) {
    if (machine_.host().find_queue(walk->queue) == nullptr) {
      return;
    }
    for (const storage::Slice::Item& item : slice.items) {
      check_item(*walk, item);
    }
    if (!slice.is_last) {
      walk_on(walk, slice.end);
      return;
    }
    model_.missed_on_walk(walk->queue, walk->part, walk->since, machine_.clock.now(),
                          [&](MessageId id, auto&) { return !walk->listing.contains(id); });
    walk->done(std::move(walk->listing));
  };
  engine::Selection{.part = walk->part}.read(*machine_.host().find_queue(walk->queue), from,
                                             machine_.chance.between(1, 50), take);
}

void Operator::check_item(Walk& walk, const storage::Slice::Item& item) {
  const MessageId id = item.entry.id;
  const Model::Stay& stay = model_.found_on_walk(walk.queue, id, walk.since, item.message.empty());
  require(walk.listing.try_emplace(id, stay).second, "is listed twice", id);
  require(stay.part == walk.part, "is listed in the wrong part", id);
  require(item.entry.expires() == (stay.part == Part::delayed ? stay.due : stay.expires),
          "is listed with the wrong time", id);
  if (item.message.empty()) {
    return;
  }
  const Message message = Message::decode(item.message);
  require(serial_in(message.body) == stay.serial && origin_of(message, id) == stay.origin,
          "is listed as another", id);
  require(message.annotations.integer(annotation::retries) == stay.attempts,
          "is listed with the wrong number of attempts", id);
  require(stay.part != Part::parked || message.annotations.text(annotation::cause) == stay.cause,
          "is listed with the wrong cause", id);
}

void Operator::check_counts(const engine::Queue& queue) {
  for (const Part part : all_parts) {
    model_.check_size(queue.name(), part, queue.count(part));
  }
  const auto groups = queue.parked_groups();
  uint64_t total = 0;
  for (const Bytes cause : cause::all) {
    const auto group = std::ranges::find(groups, cause, &engine::Queue::Group::cause);
    const uint64_t count = group != groups.end() ? group->count : 0;
    model_.check_size(queue.name(), Part::parked, count, cause);
    total += count;
  }
  require(total == queue.count(Part::parked), "the groups of parked messages do not add up");
}

bool Operator::Watched::selects(MessageId message, const Model::Stay& stay) const {
  const engine::Selection& selection = order.selection;
  return message < bound && stay.part == selection.part &&
         body_marker(stay.serial).contains(selection.text) &&
         (selection.cause.empty() || stay.cause == selection.cause);
}

void Operator::start_some_job(engine::Queue& queue, const engine::Queue& other) {
  fakes::Chance& chance = machine_.chance;
  if (jobs_.size() >= most_jobs) {
    return;
  }
  Job::Order order;
  Part& part = order.selection.part;
  for (int tries = 0; tries == 0 || (tries < 4 && queue.count(part) == 0); ++tries) {
    part = chance.pick(all_parts);
  }
  constexpr std::array actions{Action::drop, Action::move, Action::replay, Action::edit};
  const size_t allowed = part == Part::waiting ? 2 : 3;
  order.handling.action = actions.at(chance.below(part == Part::parked ? 4 : allowed));
  if (order.handling.action == Action::move) {
    order.handling.to = other.name();
  }
  order.selection.text = chance.one_in(3) ? std::to_string(chance.below(10)) : "";
  order.selection.cause = part == Part::parked && chance.one_in(3) ? chance.pick(cause::all) : "";
  order.rate = chance.one_in(2) ? chance.between(100, 1000) : 0;
  order.limit = chance.one_in(4) ? chance.between(1, 20) : order.limit;
  start_job(queue, std::move(order));
}

void Operator::drop_all(engine::Queue& queue, Part part) {
  if (queue.count(part) > 0) {
    start_job(queue, {.selection = {.part = part}, .handling = {.action = Action::drop}});
  }
}

// It is not stored, so each run needs it again.
void Operator::add_user(Bytes name) {
  machine_.engine().users().find_or_add(name).unrestricted = true;
}

void Operator::start_job(engine::Queue& queue, Job::Order order) {
  order.handling.user = fmt::format("job {}", ++last_user_);
  order.queue = queue.name();
  add_user(order.handling.user);
  const auto job = machine_.engine().jobs().add(queue, order);
  require(job.has_value(), "a job is refused");
  jobs_[order.handling.user] = {order, (*job)->id(), machine_.store().next_id(),
                                model_.next_moment(), model_.begin_change()};
}

Job* Operator::find_job(const Watched& watched) {
  return find_in(machine_.engine().jobs().all(), watched.id);
}

void Operator::cancel_some_job() {
  Job* job = jobs_.empty() ? nullptr : find_job(machine_.chance.pick(jobs_).second);
  if (job != nullptr && job->is_running()) {
    job->finish(Job::Status::cancelled);
  }
}

bool Operator::review_jobs() {
  bool any_runs = false;
  for (auto& [user, watched] : jobs_) {
    if (watched.is_running) {
      const Job& job = *find_job(watched);
      require(job.progress().processed == watched.steps.size(), "a job counts wrong");
      watched.is_running = job.is_running();
      any_runs |= job.is_running();
      check_end(watched, job.progress());
    }
  }
  return any_runs;
}

void Operator::check_end(const Watched& watched, const Job::Progress& progress) {
  const Job::Order& order = watched.order;
  const auto exists = [&](Bytes queue) { return machine_.host().find_queue(queue) != nullptr; };
  require(progress.processed <= order.limit, "a job passes its limit");
  require(progress.status != Job::Status::failed || !exists(order.queue) ||
              !exists(order.handling.to.value_or(order.queue)),
          "a job fails: " + progress.error);
  if (progress.status == Job::Status::done && progress.processed < order.limit &&
      exists(order.queue)) {
    model_.missed_on_walk(order.queue, order.selection.part, watched.since, machine_.clock.now(),
                          std::bind_front(&Watched::selects, &watched));
  }
}

void Operator::reconcile_jobs() {
  for (auto& [user, watched] : jobs_) {
    add_user(user);
    const Job* job = find_job(watched);
    require(model_.learn(watched.started_by, job != nullptr), "a job is lost");
    const uint64_t processed = job != nullptr ? job->progress().processed : 0;
    require(processed <= watched.steps.size(), "a job counts more than it did");
    for (size_t step = 0; step < watched.steps.size(); ++step) {
      require(model_.learn(watched.steps[step], step < processed), "a job forgets what it did");
    }
    watched.steps.resize(processed);
    watched.is_running |= job != nullptr && job->is_running();
  }
  std::erase_if(jobs_, [&](const auto& item) { return find_job(item.second) == nullptr; });
}

}  // namespace waybill::simulation
