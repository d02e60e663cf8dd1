// Tells the model what the engine says it has done, and what the scenario's clients have seen. It
// works out for itself where each message should have gone.
#pragma once

#include <deque>
#include <set>

#include "simulation/filter_model.hpp"

namespace waybill::simulation {

// The first letter of a queue's name says what becomes of the messages that it sheds.
inline constexpr char drops = 'd';
inline constexpr char forwards = 'f';  // to the queue `graveyard`
inline constexpr char parks = 'p';
inline constexpr const char* graveyard = "dead";

namespace cause {
inline constexpr Bytes no_exchange = "the dead-letter exchange does not exist";
inline constexpr Bytes rejected = "rejected by a consumer";
inline constexpr Bytes timed_out = "held too long by a consumer";
inline constexpr std::array all{no_exchange, rejected, timed_out};
}  // namespace cause

// A body can be told from any other, found in a file, and checked from its serial number alone.
std::string make_body(uint64_t serial, size_t size);
std::string body_marker(uint64_t serial);
uint64_t serial_in(Bytes body);

class Witness : public EventSink {
 public:
  // A publish, and where the scenario knows that it will go.
  struct Expected {
    Model::Stay stay;
    std::vector<std::string> queues;
  };

  // What a job has done to a message, in the model's current change. Returns the queue that a move
  // goes to.
  using JobWatcher = std::function<std::string(const Event&, const Model::Stay&)>;

  Witness(Model& model, const Clock& clock) : filter(model, clock), model_(model), clock_(clock) {}

  void record(const Event& event) override;
  // Just before its `left` event.
  void saw_delivery(const Message& message, bool redelivered);
  void begin_commit(std::deque<Expected> publishes);
  void end_commit() { commit_.reset(); }
  // Whether a publish since the last call may be confirmed only after a sync.
  bool take_need_to_sync() { return std::exchange(needs_sync_, false); }

  // A purge or a deletion leaves these to be read in the background.
  void expect_sweep(const std::string& queue, const std::vector<Model::Swept>& swept);
  void sweeps_ended();
  void restart();

  FilterModel filter;
  std::vector<Duration> retry_delays;  // one for each attempt
  Duration consumer_timeout{};
  JobWatcher job_watcher;
  std::deque<Expected> expected;
  bool is_releasing = false;  // while a session gives back what it holds
  bool muted = false;         // while a dead process is cleared away

 private:
  void begin_change(bool belongs_to_commit);
  Expected take_expected();
  bool is_lasting(const Expected& publish) const;
  void line_up(const std::string& queue, MessageId id, Model::Stay stay);
  void arrive(MessageId id);
  void end_delivery(const Event& event, const std::string& queue);
  EventKind fate_of(const std::string& queue, const Model::Stay& stay) const;
  void depart(const Event& event, const std::string& queue);
  void handle(const Event& event, const std::string& queue);

  Model& model_;
  const Clock& clock_;
  Model::Seen seen_{};
  std::optional<size_t> commit_;
  std::set<std::pair<std::string, MessageId>> unswept_;
  std::vector<Model::Stay> to_be_withdrawn_;
  bool needs_sync_ = false;
  bool is_editing_ = false;
};

}  // namespace waybill::simulation
