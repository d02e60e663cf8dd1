#include "engine/jobs.hpp"

namespace waybill::engine {

Jobs::Jobs(Context& context, const VirtualHosts& hosts, const Users& users)
    : context_(context), hosts_(hosts), users_(users) {
  context.store.journal().carry(Seat::jobs, *this);
}

void Jobs::start() {
  for (const uint64_t id : keys_of(jobs_)) {
    Job* job = find_in(jobs_, id);
    if (job == nullptr || !job->is_running()) {
      continue;
    }
    // At once, before another queue can get the name and the id of one that was not stored.
    if (find_queue(job->order()) == nullptr) {
      job->finish(Job::Status::failed, "its queue did not outlive a restart");
    } else {
      job->start();
    }
  }
  drop_old();
}

size_t Jobs::count_running() const {
  return std::ranges::count_if(jobs_, [](const auto& job) { return job.second->is_running(); });
}

Result<Job*> Jobs::add(Queue& queue, Job::Order order) {
  if (count_running() >= most_running) {
    return fail(Errc::precondition_failed, "{} jobs are running; wait for one, or cancel it",
                most_running);
  }
  const MessageId bound = context_.store.next_id();
  order.host = queue.host().name();
  order.queue = queue.name();
  order.queue_id = queue.id();
  order.selection.all_below = std::min(order.selection.all_below, bound);
  order.selection.transient_below = std::min(order.selection.transient_below, bound);
  std::erase_if(order.selection.listed, [&](MessageId id) { return id >= bound; });
  order.total = queue.count(order.selection.part);
  order.started = context_.clock.now();
  auto& job = jobs_[++last_id_];
  job = std::make_shared<Job>(*this, last_id_, std::move(order));
  job->start();
  note_progress(*job);
  return job.get();
}

Queue* Jobs::find_queue(const Job::Order& order) const {
  const VirtualHost* host = find_in(hosts_, order.host);
  Queue* queue = host != nullptr ? host->find_queue(order.queue) : nullptr;
  return queue != nullptr && queue->id() == order.queue_id ? queue : nullptr;
}

Result<> Jobs::check_rights(const Job::Order& order, const Queue& queue) const {
  const Handling& handling = order.handling;
  if (handling.user.empty()) {  // the broker itself
    return {};
  }
  const auto user = users_.find(handling.user);
  if (!user) {
    return fail(Errc::access_refused, "user '{}' is deleted", handling.user);
  }
  WAYBILL_TRY(user->check(Right::read, queue.host(), queue.kind(), queue.name()));
  return handling.action == Action::move
             ? user->check(Right::write, queue.host(), Destination::Kind::exchange,
                           handling.to_exchange)
             : Result<>();
}

void Jobs::note_progress(const Job& job) {
  changed_.insert(job.id());
  context_.store.journal().note_rider();
}

void Jobs::note_end(const Job& job) {
  note_progress(job);
  drop_old();
}

// Those that ended first, but counts before them while there are many, since the command line makes
// one for each change. The newest always stays, so no id is given twice.
void Jobs::drop_old() {
  const auto is_count = [](const auto& item) {
    return item.second->order().handling.action == Action::count;
  };
  while (jobs_.size() - count_running() > most_ended) {
    const bool has_many_counts =
        std::cmp_greater(std::ranges::count_if(jobs_, is_count), most_ended / 10);
    jobs_.erase(std::ranges::min_element(jobs_, {}, [&](const auto& item) {
      const Job& job = *item.second;
      return std::tuple(job.is_running() || job.id() == last_id_,
                        !(has_many_counts && is_count(item)), job.progress().finished);
    }));
  }
}

void Jobs::write(Buffer& out, bool everything, storage::Ticket /*batch*/) {
  if (!everything && changed_.empty()) {
    return;
  }
  for (const auto& [id, job] : jobs_) {
    if (everything || changed_.contains(id)) {
      TableWriter record = job->progress().encode();
      record.integer("id", static_cast<int64_t>(id));
      if (everything || id > last_written_id_) {
        record.table("order", job->order().encode().view());
      }
      out.append(ArrayWriter().table(record.view()).view().bytes());
    }
  }
  changed_.clear();
  last_written_id_ = last_id_;
}

void Jobs::restore(Bytes written) {
  for (const Field& field : Array(written)) {
    const Table record = field.table();
    const auto id = static_cast<uint64_t>(record.integer("id"));
    if (const auto order = record.find("order")) {
      jobs_[id] = std::make_shared<Job>(*this, id, Job::Order::decode(order->table()));
    }
    if (Job* job = find_in(jobs_, id)) {
      job->restore(Job::Progress::decode(record));
    }
    last_written_id_ = last_id_ = std::max(last_id_, id);
  }
}

}  // namespace waybill::engine
