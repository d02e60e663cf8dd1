// Each journal tells the main engine what has changed in its queues, so that the API and the bus
// find counts and rates on every queue there. The engine's thread only.
#pragma once

#include "cluster/frames.hpp"
#include "engine/context.hpp"

namespace waybill::cluster {

class Reporter {
 public:
  explicit Reporter(engine::Context& context) : context_(context) {}

  void write(Writer& fields);
  // For another main engine, which knows nothing yet.
  void start_again();

 private:
  struct Told {
    std::string lengths;
    engine::Meter::Counts counts{};
  };

  engine::Context& context_;
  std::map<uint64_t, Told> told_;  // by queue
};

void take_report(engine::Context& context, Reader& fields);

}  // namespace waybill::cluster
