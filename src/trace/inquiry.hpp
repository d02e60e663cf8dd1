// A query in progress. It works on Worker::trace in slices, so that writes and other queries go on,
// and visits the engine's thread between them.
#pragma once

#include <deque>

#include "trace/replay.hpp"
#include "trace/scan.hpp"

namespace waybill::trace {

class Inquiry {
 public:
  struct Setting {
    Archive& archive;
    const StoreLimits& limits;
    ByStream<Snapshot> snapshots;
  };

  Inquiry(const Inquiry&) = delete;
  virtual ~Inquiry() = default;

  // On the worker. Returns whether it has finished.
  bool work();
  // These on the engine's thread: after a slice that did not finish, and after the one that did.
  virtual void pause(Duration /*taken*/) {}
  virtual void answer() = 0;

 protected:
  Inquiry(Setting setting, Query query, std::optional<uint64_t> queue_id);

  // Does a little. Returns whether it has finished.
  virtual bool step() = 0;

  const StoreLimits& limits_;
  const Query query_;
  const Sieve sieve_;
  Effort effort_ = 0;
  ByStream<Reading> readings_;
  Scan scan_;

 private:
  bool prepared_ = false;
};

// Finds candidates by their placings, and works out their journeys in batches. A journey is
// answered where the scan meets one certain placing of it, so no two pages have it: the first that
// passes, or the first under which it is in the state that is asked for.
class Search : public Inquiry {
 public:
  Search(Setting setting, Query query, std::function<void(Answer)> done);

  void pause(Duration taken) override;
  void answer() override { done_(std::move(answer_)); }

 private:
  enum class Stage : uint8_t { gathering, replaying, judging };

  bool step() override;
  void gather();
  void ask_about_queues();
  bool judge_next();
  uint64_t answering_place_of(uint64_t origin);
  uint64_t place_of(const Journey& wanted, uint64_t first_passing) const;
  void judge(const Scan::Hit& hit);
  // Null unless it is wanted. It is the batch's.
  Journey* wanted_journey_of(uint64_t origin);
  std::optional<Journey> finish(Trail& trail);
  bool tell_next();
  bool conclude(uint64_t next);

  const std::function<void(Answer)> done_;
  Answer answer_;
  size_t answered_copies_ = 0;
  bool is_late_ = false;
  bool has_advanced_ = false;

  Stage stage_ = Stage::gathering;
  std::deque<Scan::Hit> batch_;
  size_t batch_copies_ = 0;
  size_t batch_size_;
  std::optional<Replay> replay_;
  // Of journeys that have been worked out, but are to be answered further on.
  boost::unordered_flat_map<uint64_t, uint64_t> answered_at_;
  boost::unordered_flat_map<uint64_t, std::optional<Journey>> finished_;  // of the batch

  std::set<const QueueName*> doubted_queues_;  // until the engine has been asked
  std::set<const QueueName*> missing_queues_;
};

class Location : public Inquiry {
 public:
  struct Bounds {
    ByStream<uint64_t> placed_below;
    uint64_t keyed_from = 0;  // earlier messages were known by other headers
  };

  Location(Setting setting, std::string id, uint64_t queue_id, Bounds bounds,
           std::function<void(Located)> done);

  void answer() override { done_(std::move(located_)); }

 private:
  bool step() override;

  const Bounds bounds_;
  const std::function<void(Located)> done_;
  Located located_;
};

}  // namespace waybill::trace
