// What a session has published and settled since its last commit. The engine's thread only.
#pragma once

#include <string>
#include <vector>

#include "engine/consumer.hpp"
#include "engine/home.hpp"
#include "engine/screening.hpp"

namespace waybill::engine {

// What a publication must pass, or wait for, besides its queues' limits.
struct Admission {
  Time due;
  Screening screening;
  bool screens_all_queues = false;  // and not only those that ask for it
  std::string source;               // on the bus
};

struct Transaction {
  struct Publish {
    std::string message;              // encoded
    std::vector<std::string> queues;  // routed when it was published
    bool mandatory;
    Admission admission;
  };

  struct Settlement {
    uint64_t tag;
    Outcome outcome;
  };

  std::vector<Publish> publishes;
  std::vector<Settlement> settlements;
  size_t bytes = 0;
  Home via = Home::none;  // a front has another engine commit its publishes
};

}  // namespace waybill::engine
