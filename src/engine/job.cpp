#include "engine/job.hpp"

#include <cmath>

#include "engine/jobs.hpp"

namespace waybill::engine {
namespace {

std::optional<std::string> text_in(Table table, Bytes name) {
  const auto field = table.find(name);
  return field ? std::optional(std::string(field->value)) : std::nullopt;
}

}  // namespace

Job::Order Job::Order::decode(Table table) {
  return {.host = std::string(table.text("host")),
          .queue = std::string(table.text("queue")),
          .queue_id = static_cast<uint64_t>(table.integer("queue_id")),
          .selection = Selection::decode(table["selection"].table()),
          .handling = {.action = static_cast<Action>(table.integer("action")),
                       .user = std::string(table.text("user")),
                       .even_outdated = table.flag("even_outdated"),
                       .to = text_in(table, "to"),
                       .to_exchange = std::string(table.text("to_exchange")),
                       .routing_key = text_in(table, "routing_key")},
          .filter = std::string(table.text("filter")),
          .rate = static_cast<uint64_t>(table.integer("rate")),
          .limit = static_cast<uint64_t>(table.integer("limit")),
          .total = static_cast<uint64_t>(table.integer("total")),
          .started = Time(Duration(table.integer("started")))};
}

TableWriter Job::Order::encode() const {
  TableWriter table;
  table.text("host", host)
      .text("queue", queue)
      .integer("queue_id", queue_id)
      .table("selection", selection.encode().view())
      .integer("action", std::to_underlying(handling.action))
      .text("user", handling.user)
      .flag("even_outdated", handling.even_outdated)
      .text("to_exchange", handling.to_exchange)
      .text("filter", filter)
      .integer("rate", rate)
      .integer("limit", limit)
      .integer("total", total)
      .integer("started", milliseconds_of(started));
  if (handling.to) {
    table.text("to", *handling.to);
  }
  if (handling.routing_key) {
    table.text("routing_key", *handling.routing_key);
  }
  return table;
}

Job::Progress Job::Progress::decode(Table table) {
  return {static_cast<Status>(table.integer("status")),
          {static_cast<uint8_t>(table.integer("priority")),
           static_cast<MessageId>(table.integer("after"))},
          static_cast<uint64_t>(table.integer("examined")),
          static_cast<uint64_t>(table.integer("processed")),
          Time(Duration(table.integer("finished"))),
          std::string(table.text("error")),
          static_cast<uint64_t>(table.integer("outdated"))};
}

TableWriter Job::Progress::encode() const {
  TableWriter table;
  table.integer("status", std::to_underlying(status))
      .integer("priority", cursor.priority)
      .integer("after", static_cast<int64_t>(cursor.after))
      .integer("examined", examined)
      .integer("processed", processed)
      .integer("finished", milliseconds_of(finished))
      .text("error", error)
      .integer("outdated", outdated);
  return table;
}

Job::Job(Jobs& jobs, uint64_t id, Order order)
    : jobs_(jobs),
      id_(id),
      order_(std::move(order)),
      allowed_at_(jobs.context().clock.uptime()),
      timer_(jobs.context().clock, [this] { run(); }) {}

void Job::finish(Status status, std::string error) {
  const auto self = shared_from_this();
  progress_.status = status;
  progress_.error = std::move(error);
  progress_.finished = jobs_.context().clock.now();
  order_.selection = {.part = order_.selection.part};
  slice_ = {};
  obstacle_ = {};
  timer_.stop();
  jobs_.note_end(*this);
}

void Job::run() {
  if (!is_running() || jobs_.context().stopping) {
    return;
  }
  Queue* queue = jobs_.find_queue(order_);
  if (queue == nullptr) {
    finish(Status::failed, "its queue has been deleted");
  } else if (const auto allowed = jobs_.check_rights(order_, *queue); !allowed) {
    finish(Status::failed, allowed.error().text);
  } else if (work_through_slice(*queue)) {
    order_.selection.read(*queue, progress_.cursor, order_.limit - progress_.processed,
                          [weak = weak_from_this()](storage::Slice slice) {
                            if (const auto job = weak.lock(); job && job->is_running()) {
                              job->slice_ = std::move(slice);
                              job->slice_is_read_ = true;
                              job->next_ = 0;
                              job->run();
                            }
                          });
  }
}

// Returns whether it wants the next one.
bool Job::work_through_slice(Queue& queue) {
  using Step = Handling::Step;
  obstacle_ = {};
  for (; next_ < slice_.items.size() && progress_.processed < order_.limit; ++next_) {
    const storage::Slice::Item& item = slice_.items[next_];
    if (order_.selection.matches(item)) {
      if (const Duration wait = time_until_turn(); wait > 0ms) {
        timer_.start(wait);
        return false;
      }
      const auto step = order_.handling.apply(jobs_.context(), queue, order_.selection.part, item,
                                              [weak = weak_from_this()] {
                                                if (const auto job = weak.lock()) {
                                                  job->run();
                                                }
                                              });
      if (!step) {
        finish(Status::failed, step.error().text);
        return false;
      }
      if (*step == Step::no_room || *step == Step::no_disk) {
        obstacle_ = *step == Step::no_room ? "the queue that they go to is full" : "";
        obstacle_ = jobs_.context().store.is_full() ? "the disk is nearly full" : obstacle_;
        timer_.start(obstacle_.empty() ? 1ms : 20ms);
      }
      if (*step != Step::done && *step != Step::gone && *step != Step::outdated) {
        return false;
      }
      progress_.processed += *step == Step::done ? 1 : 0;
      progress_.outdated += *step == Step::outdated ? 1 : 0;
      allowance_ -= 1;
    }
    ++progress_.examined;
    progress_.cursor = storage::Cursor::behind(item.entry);
    jobs_.note_progress(*this);
  }
  if (slice_.is_last || progress_.processed == order_.limit) {
    finish(Status::done);
    return false;
  }
  if (std::exchange(slice_is_read_, false)) {
    progress_.cursor = slice_.end;
  }
  return true;
}

// After a pause it makes up for a few milliseconds at most, so the rate is also a ceiling.
Duration Job::time_until_turn() {
  if (order_.rate == 0) {
    return 0ms;
  }
  const double each_ms = static_cast<double>(order_.rate) / 1000;
  const Duration now = jobs_.context().clock.uptime();
  const auto passed = static_cast<double>((now - std::exchange(allowed_at_, now)).count());
  allowance_ = std::min(allowance_ + passed * each_ms, 1 + 20 * each_ms);
  return Duration(std::llround(std::ceil((1 - allowance_) / each_ms)));
}

}  // namespace waybill::engine
