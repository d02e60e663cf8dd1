#include "operations/scale_down.hpp"

namespace waybill::operations {
namespace {

// Meanwhile the queues serve nobody.
constexpr Duration patience = 3s;
constexpr uint64_t most_lines = 100'000;
constexpr size_t most_a_slice = 1000;

struct Stage {
  Part part;
  bool in_flight = false;
};

constexpr auto stages = std::to_array<Stage>(
    {{Part::waiting, true}, {Part::waiting}, {Part::delayed}, {Part::parked}, {Part::original}});

}  // namespace

ScaleDown::ScaleDown(engine::Engine& engine, trace::Tracer& tracer, std::string to)
    : context_(engine.context()),
      tracer_(tracer),
      to_(std::move(to)),
      deadline_(context_.clock, [this] { finish(); }) {}

void ScaleDown::start(std::function<void()> done) {
  done_ = std::move(done);
  for (const auto& [id, queue] : context_.queues) {
    if (const uint64_t count = queue->is_remote() ? 0 : queue->count_all()) {
      tracer_.store().record(event_for(*queue, count));
      if (tracer_.log() != nullptr) {
        loads_.push_back({id, count});
      }
    }
  }
  // The short ones first, so that one long queue does not take all the lines.
  std::ranges::sort(loads_, std::greater(), &Load::untold);
  deadline_.start(patience);
  read_on();
}

const engine::Queue* ScaleDown::queue() const {
  return find_in(context_.queues, loads_.back().queue_id);
}

Event ScaleDown::event_for(const engine::Queue& queue, uint64_t count) const {
  return {.kind = EventKind::scaled_down,
          .lasting = queue.is_stored(),
          .queue = &queue.traced(),
          .count = count,
          .passage = &passage_};
}

void ScaleDown::read_on() {
  while (!loads_.empty() && lines_ < most_lines) {
    if (queue() == nullptr || loads_.back().untold == 0 || stage_ == stages.size()) {
      end_queue();
      continue;
    }
    const engine::Selection selection{stages.at(stage_).part, stages.at(stage_).in_flight};
    selection.read(*context_.queues.at(loads_.back().queue_id), cursor_, most_a_slice,
                   [weak = weak_from_this()](const storage::Slice& slice) {
                     if (const auto self = weak.lock(); self && self->done_) {
                       self->take(slice);
                     }
                   });
    return;
  }
  finish();
}

void ScaleDown::take(const storage::Slice& slice) {
  uint64_t& untold = loads_.back().untold;
  for (const storage::Slice::Item& item : slice.items) {
    if (queue() != nullptr && !item.message.empty() && untold > 0) {
      const Message message = Message::decode(item.message);
      Event event = event_for(*queue(), 1);
      event.id = item.entry.id;
      event.message = &message;
      tracer_.log()->record(event);
      --untold;
      ++lines_;
    }
  }
  stage_ += slice.is_last ? 1 : 0;
  cursor_ = slice.is_last ? storage::Cursor() : slice.end;
  read_on();
}

void ScaleDown::end_queue() {
  if (queue() != nullptr && loads_.back().untold > 0) {
    tracer_.log()->record(event_for(*queue(), loads_.back().untold));
  }
  loads_.pop_back();
  stage_ = 0;
  cursor_ = {};
}

void ScaleDown::finish() {
  while (!loads_.empty()) {
    end_queue();
  }
  deadline_.stop();
  std::exchange(done_, nullptr)();
}

}  // namespace waybill::operations
