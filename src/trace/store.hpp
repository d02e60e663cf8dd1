// The trace store: it keeps every event, and answers "where is my message?". docs/journeys.md has
// the design. The engine's thread only. Worker::trace must have stopped before it is destroyed.
#pragma once

#include "base/workers.hpp"
#include "trace/probes.hpp"
#include "trace/reading.hpp"

namespace waybill::trace {

class Inquiry;

class Store : public storage::Rider {
 public:
  using Located = trace::Located;

  struct Status {
    uint64_t bytes = 0;
    std::optional<Time> oldest;
    std::optional<std::string> error;
  };

  // `disk` is a folder of its own.
  Store(Clock& clock, Workers& workers, storage::Disk& disk, const StoreLimits& limits);
  Store(const Store&) = delete;

  // At start-up, before attach(). It blocks, but only to list the files and check their format.
  Result<> open();
  void attach(storage::Journal& journal);
  void set_id_headers(std::vector<std::string> names);

  // Nothing runs, and no file changes, until `started` has been recorded.
  void record(const Event& event);
  bool is_behind() const { return is_behind_; }
  void end_turn();
  // Each turn of a clean stop, before the journal's last checkpoint. Returns whether the transient
  // events are written, or cannot be.
  bool close();

  Status status() const;

  // Each `done` is called in a later turn.
  // Applies the retention now, and tells how many bytes that has deleted since the last call.
  void expire(std::function<void(uint64_t)> done);
  void search(Query query, std::function<void(Answer)> done);
  // Finds the messages known as `id` that were placed in the queue, in any part.
  void locate(std::string id, uint64_t queue_id, std::function<void(Located)> done);

  void write(Buffer& out, bool everything, storage::Ticket batch) override;
  void restore(Bytes written) override;

 private:
  // A stream, on this side of the worker.
  struct Lane {
    struct Duplicates {
      uint64_t count = 0;
      Time first;
    };

    Lane(Stream stream, const Clock& clock, const StoreLimits& limits)
        : backlog(stream), writer(stream, clock, limits, backlog), probes(writer) {}

    void count_duplicate(const Event& event, Time now);
    void write_duplicates();
    Snapshot take_snapshot();

    Backlog backlog;
    ChunkWriter writer;
    Probes probes;
    boost::unordered_flat_map<MessageId, Duplicates> duplicates;  // not yet written
    uint32_t open_from = 0;                                       // as the worker last heard
  };

  using InquiryMaker = std::function<std::shared_ptr<Inquiry>(ByStream<Snapshot>)>;

  Lane& lane_of(bool lasting) { return lasting ? lanes_.lasting : lanes_.transient; }
  bool is_part_of_a_try(const Event& event) {
    Probes& probes = lane_of(event.lasting).probes;
    return !probes.empty() && probes.absorb(event, clock_.now());
  }
  void record_placing(const Event& event);
  void record_sweep(const Event& event);

  bool has_loose_ends() const;
  void tie_loose_ends();
  void shed_load(Lane& lane);
  void start_task();
  void finish_task(Archive::Report report);
  void judge_pace();

  void start_inquiries();
  void run_slice(const std::shared_ptr<Inquiry>& inquiry, Duration began);

  Clock& clock_;
  Workers& workers_;
  const StoreLimits limits_;
  storage::Journal* journal_ = nullptr;
  std::vector<std::string> id_headers_;
  uint64_t keyed_from_ = 0;  // when they last changed
  ByStream<Lane> lanes_;
  Timer timer_;
  Timer wake_timer_;  // for a turn in which publishers go on
  bool started_ = false;
  bool closing_ = false;
  bool is_behind_ = false;
  bool journal_is_stalled_ = false;  // a task may finish when the journal has gone

  Archive archive_;     // the worker's
  Archive::Task task_;  // likewise, while it is running
  Archive::Report report_;
  bool task_is_running_ = false;
  bool task_is_due_ = true;
  bool sync_is_due_ = false;
  bool has_dropped_ = false;
  std::vector<std::function<void(uint64_t)>> expiries_;  // that wait for a task
  size_t expiries_in_task_ = 0;
  uint64_t removed_told_ = 0;

  std::deque<InquiryMaker> waiting_inquiries_;
  size_t running_inquiries_ = 0;
};

}  // namespace waybill::trace
