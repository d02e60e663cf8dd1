// A journey's list of steps. A very long one keeps only its two ends.
#include "trace/trail.hpp"
#include "trace/vocabulary.hpp"

namespace waybill::trace {

Step* Trail::note(Stream stream, Bytes text, Time time, const QueueName* queue) {
  if (terms_.most_steps == 0) {
    return nullptr;
  }
  std::vector<Noted>& steps = steps_[stream];
  if (steps.size() >= 3 * terms_.most_steps) {
    const auto middle = steps.begin() + static_cast<ptrdiff_t>(terms_.most_steps);
    steps.erase(middle, middle + static_cast<ptrdiff_t>(terms_.most_steps));
    journey_.steps_left_out += terms_.most_steps;
  }
  const Time order = steps.empty() ? time : std::max(time, steps.back().order.first);
  steps.push_back({{order, last_placed_[stream]}, step_of(text, time, queue), ++noted_});
  return &steps.back().step;
}

Step* Trail::note_of(const Stay& stay, Bytes text, Time time) {
  if (stay.is_quiet &&
      (text == text::left || text == text::acknowledged || text == text::transformed ||
       text == text::stored_at_adapter || text == text::delivered_by_adapter)) {
    ++journey_.steps_left_out;
    return nullptr;
  }
  Step* step = note(stay.stream, text, time, stay.queue);
  if (step != nullptr) {
    step->part = stay.name;
  }
  return step;
}

Step* Trail::open_step_of(const Stay& stay) {
  Noted* noted = open_note_of(stay);
  return noted != nullptr ? &noted->step : nullptr;
}

Trail::Noted* Trail::open_note_of(const Stay& stay) {
  std::vector<Noted>& steps = steps_[stay.stream];
  const auto found = std::ranges::lower_bound(steps, stay.open_step, {}, &Noted::number);
  return found != steps.end() && found->number == stay.open_step ? &*found : nullptr;
}

Step Trail::step_of(Bytes text, Time time, const QueueName* queue) const {
  return queue != nullptr ? Step{text, time, queue->name, queue->name}
                          : Step{text, time, journey_.address};
}

void Trail::gather_steps() {
  std::vector<Noted> all = std::move(steps_.lasting);
  std::ranges::move(steps_.transient, std::back_inserter(all));
  const auto add = [&](Step step, Time not_before) {
    all.push_back({{std::max(step.time, not_before), UINT64_MAX}, std::move(step)});
    return &all.back().step;
  };
  for (const Stay& stay : stays_) {
    if (const auto& sweep = stay.sweep; sweep && stay.part != Part::original) {
      const Bytes text = sweep->kind == EventKind::started ? text::lost : text::deleted_or_moved;
      Step* step = add(step_of(text, sweep->time, stay.queue), stay.since);
      step->user = sweep->user;
      step->cause = sweep->cause;
      step->part = stay.name;
    }
  }
  if (duplicates_ > 0) {
    add(step_of(text::duplicate, first_duplicate_, nullptr), journey_.arrived)->count = duplicates_;
  }
  std::ranges::stable_sort(all, {}, &Noted::order);
  for (size_t at = 0; at < all.size(); ++at) {
    if (at < terms_.most_steps || at + terms_.most_steps >= all.size()) {
      journey_.steps.push_back(std::move(all[at].step));
    } else {
      ++journey_.steps_left_out;
    }
  }
}

}  // namespace waybill::trace
