// Tells the trace that a journal's messages go to another node, since this one is being retired.
// The log gets a line for each, as far as that does not hold the handover up, and one for the rest
// of each queue. The engine's thread only.
#pragma once

#include "engine/engine.hpp"
#include "trace/tracer.hpp"

namespace waybill::operations {

class ScaleDown : public std::enable_shared_from_this<ScaleDown> {
 public:
  // `to` is as in a Passage.
  ScaleDown(engine::Engine& engine, trace::Tracer& tracer, std::string to);

  // Once nothing flows. `done` is called at once if there is no log.
  void start(std::function<void()> done);

 private:
  struct Load {
    uint64_t queue_id;
    uint64_t untold;
  };

  void read_on();
  void take(const storage::Slice& slice);
  void end_queue();
  void finish();
  const engine::Queue* queue() const;
  Event event_for(const engine::Queue& queue, uint64_t count) const;

  engine::Context& context_;
  trace::Tracer& tracer_;
  const std::string to_;
  const Passage passage_{.node = to_};
  std::function<void()> done_;
  Timer deadline_;
  uint64_t lines_ = 0;

  std::vector<Load> loads_;  // the last is being read
  size_t stage_ = 0;
  storage::Cursor cursor_;
};

}  // namespace waybill::operations
