// Tells the model what the engine says it has done, and what the scenario's clients have seen.
#pragma once

#include <deque>

#include "simulation/model.hpp"
#include "trace/event.hpp"

namespace waybill::simulation {

// The first letter of a queue's name says what becomes of the messages that it sheds.
inline constexpr char drops = 'd';
inline constexpr char forwards = 'f';  // to the queue `graveyard`
inline constexpr char parks = 'p';
inline constexpr const char* graveyard = "dead";

inline std::string parked_of(Bytes queue) {
  return "parked:" + std::string(queue);
}

// A body can be told from any other, found in a file, and checked from its serial number alone.
std::string make_body(uint64_t serial, size_t size);
std::string body_marker(uint64_t serial);

class Witness : public EventSink {
 public:
  // Where the scenario knows that a publish will go.
  struct Expected {
    std::vector<std::pair<std::string, Model::Published>> copies;
    std::optional<Duration> ttl;
  };

  Witness(Model& model, const Clock& clock) : model_(model), clock_(clock) {}

  void record(const Event& event) override;
  // Just before its `left` event.
  void saw_delivery(Bytes body, bool redelivered);
  void begin_commit(std::deque<Expected> publishes);
  void end_commit() { commit_.reset(); }

  std::deque<Expected> expected;
  bool muted = false;  // while a dead process is cleared away

 private:
  void arrive(MessageId id);
  void begin_change(bool belongs_to_commit);

  Model& model_;
  const Clock& clock_;
  Model::Seen seen_{};
  std::optional<size_t> commit_;
};

}  // namespace waybill::simulation
