#include "trace/inquiry.hpp"

namespace waybill::trace {
namespace {

constexpr size_t most_remembered = 16'384;
constexpr uint64_t nowhere = UINT64_MAX;

// It was in a stored queue at a restart, and has not been heard of since.
bool is_in_doubt(const Trail::Stay& stay) {
  return stay.restarted && !stay.is_over() && !stay.sweep;
}

}  // namespace

Inquiry::Inquiry(Setting setting, Query query, std::optional<uint64_t> queue_id)
    : limits_(setting.limits),
      query_(std::move(query)),
      sieve_(query_, queue_id),
      readings_{
          {setting.archive, Stream::lasting, std::move(setting.snapshots.lasting), effort_},
          {setting.archive, Stream::transient, std::move(setting.snapshots.transient), effort_}},
      scan_(readings_, sieve_, query_.after ? std::to_underlying(*query_.after) : UINT64_MAX,
            queue_id.has_value()) {}

bool Inquiry::work() {
  effort_ = 0;
  if (!std::exchange(prepared_, true)) {
    readings_.lasting.prepare();
    readings_.transient.prepare();
  }
  while (!step()) {
    if (++effort_ >= limits_.effort_a_slice) {
      return false;
    }
  }
  return true;
}

Search::Search(Setting setting, Query query, std::function<void(Answer)> done)
    : Inquiry(std::move(setting), std::move(query), std::nullopt),
      done_(std::move(done)),
      batch_size_(query_.sequence ? 1 : std::max<size_t>(query_.limit, 1)) {
  for (const MessageId origin : query_.origins) {
    batch_.push_back({std::to_underlying(origin), std::to_underlying(origin), 1});
    batch_size_ = 0;
  }
}

void Search::pause(Duration taken) {
  is_late_ = !query_.patient && taken >= limits_.search_time;
  for (const QueueName* queue : std::exchange(doubted_queues_, {})) {
    if (!query_.queue_exists(*queue)) {
      missing_queues_.insert(queue);
    }
  }
}

bool Search::step() {
  // However late it is, the next search must have somewhere new to start.
  const uint64_t reached = batch_.empty() ? scan_.below() : batch_.front().placed + 1;
  if (reached == 0 || (is_late_ && has_advanced_)) {
    return conclude(reached);
  }
  switch (stage_) {
    case Stage::gathering:
      gather();
      break;
    case Stage::replaying:
      if (!replay_->step()) {
        ask_about_queues();
        stage_ = Stage::judging;
      }
      break;
    case Stage::judging:
      return query_.origins.empty() ? judge_next() : tell_next();
  }
  return false;
}

void Search::gather() {
  if (batch_.size() < batch_size_ && batch_copies_ < limits_.copies_a_batch && !scan_.is_done() &&
      (!is_late_ || batch_.empty())) {
    const uint64_t before = scan_.below();
    if (const auto hit = scan_.step()) {
      const auto known = answered_at_.find(hit->origin);
      if (known == answered_at_.end() || known->second == hit->placed) {
        batch_.push_back(*hit);
        batch_copies_ += hit->copies;
      }
    }
    has_advanced_ |= batch_.empty() && scan_.below() < before;
    return;
  }
  const Trail::Terms terms{query_.with_steps ? limits_.steps_at_each_end : 0, limits_.most_parts,
                           sieve_.id()};
  replay_.emplace(readings_, sieve_, terms, effort_);
  for (const Scan::Hit& hit : batch_) {
    replay_->follow(hit.origin);
  }
  stage_ = Stage::replaying;
}

void Search::ask_about_queues() {
  missing_queues_.clear();
  for (const Replay::Followed& followed : replay_->all()) {
    for (const Trail::Stay& stay : followed.trail.stays()) {
      if (is_in_doubt(stay) && query_.queue_exists) {
        doubted_queues_.insert(stay.queue);
        effort_ = limits_.effort_a_slice;
      }
    }
  }
}

bool Search::judge_next() {
  const Scan::Hit hit = batch_.front();
  batch_.pop_front();
  has_advanced_ = true;
  effort_ += hit.copies / 8;
  judge(hit);
  if (query_.sequence || (batch_.empty() && scan_.is_done())) {
    return conclude(0);
  }
  if (answer_.journeys.size() >= query_.limit || answered_copies_ >= limits_.copies_an_answer) {
    return conclude(hit.placed);
  }
  if (batch_.empty()) {
    batch_size_ = std::min(4 * batch_size_, limits_.copies_a_batch);
    batch_copies_ = 0;
    finished_.clear();
    stage_ = Stage::gathering;
  }
  return false;
}

bool Search::tell_next() {
  const uint64_t origin = batch_.front().origin;
  batch_.pop_front();
  auto& [trail, first_passing] = replay_->of(origin);
  if (auto journey = finish(trail)) {
    Journey censored = *journey;
    const uint64_t place = query_.admits(censored) ? place_of(censored, first_passing) : nowhere;
    journey->found_at = MessageId{place != nowhere ? place : 0};
    answer_.journeys.push_back(std::move(*journey));
  }
  return batch_.empty() && conclude(0);
}

uint64_t Search::answering_place_of(uint64_t origin) {
  const uint64_t first_passing = replay_->of(origin).first_passing;
  if (!sieve_.present_state()) {
    return first_passing;
  }
  const Journey* journey = wanted_journey_of(origin);
  return journey != nullptr ? place_of(*journey, first_passing) : nowhere;
}

// A copy that has gone to another journal is found there, since only that one knows its state.
uint64_t Search::place_of(const Journey& wanted, uint64_t first_passing) const {
  if (!sieve_.present_state() || wanted.recipients.empty()) {
    return first_passing;
  }
  uint64_t place = nowhere;
  for (const Recipient& recipient : wanted.recipients) {
    if (!recipient.is_elsewhere && query_.admits(recipient)) {
      place = std::min(place, std::to_underlying(recipient.id));
    }
  }
  return place;
}

void Search::judge(const Scan::Hit& hit) {
  const uint64_t place = query_.sequence ? hit.placed : answering_place_of(hit.origin);
  if (place != hit.placed) {
    if (answered_at_.size() >= most_remembered) {
      answered_at_.clear();
    }
    answered_at_[hit.origin] = place;
  } else if (Journey* journey = wanted_journey_of(hit.origin)) {
    journey->found_at = MessageId{hit.placed};
    answered_copies_ += journey->recipients.size();
    answer_.journeys.push_back(std::move(*journey));
    finished_[hit.origin].reset();
  }
}

Journey* Search::wanted_journey_of(uint64_t origin) {
  const auto [at, is_new] = finished_.try_emplace(origin);
  std::optional<Journey>& journey = at->second;
  if (is_new) {
    journey = finish(replay_->of(origin).trail);
    if (journey && !query_.admits(*journey)) {
      journey.reset();
    }
  }
  return journey ? &*journey : nullptr;
}

std::optional<Journey> Search::finish(Trail& trail) {
  for (size_t at = 0; at < trail.stays().size() && !missing_queues_.empty(); ++at) {
    if (const auto& stay = trail.stays()[at];
        is_in_doubt(stay) && missing_queues_.contains(stay.queue)) {
      trail.lose_queue(at);
    }
  }
  return trail.finish();
}

bool Search::conclude(uint64_t next) {
  std::ranges::sort(answer_.journeys, std::greater(), &Journey::sequence);
  answer_.next = next > 0 ? std::optional(MessageId{next}) : std::nullopt;
  answer_.incomplete = readings_.lasting.met_fault() || readings_.transient.met_fault();
  replay_.reset();  // here, rather than on the engine's thread
  finished_.clear();
  return true;
}

Location::Location(Setting setting, std::string id, uint64_t queue_id, Bounds bounds,
                   std::function<void(Located)> done)
    : Inquiry(std::move(setting), {.id = std::move(id)}, queue_id),
      bounds_(bounds),
      done_(std::move(done)) {}

bool Location::step() {
  if (!scan_.is_done() && located_.ids.size() < limits_.most_located) {
    if (const auto hit = scan_.step()) {
      located_.ids.push_back(MessageId{hit->placed});
    }
    return false;
  }
  std::ranges::sort(located_.ids);
  const auto complete_from = [&](Stream stream) {
    return MessageId{std::max({scan_.below(), bounds_.keyed_from,
                               readings_[stream].complete_from(bounds_.placed_below[stream])})};
  };
  located_.lasting_complete_from = complete_from(Stream::lasting);
  located_.complete_from =
      std::max(located_.lasting_complete_from, complete_from(Stream::transient));
  return true;
}

}  // namespace waybill::trace
