// What a session has published and settled since its last commit. The engine's thread only.
#pragma once

#include <string>
#include <vector>

namespace waybill::engine {

enum class Outcome : uint8_t { acknowledge, requeue, reject };

struct Transaction {
  struct Publish {
    std::string message;              // encoded
    std::vector<std::string> queues;  // routed when it was published
    bool mandatory;
  };

  struct Settlement {
    uint64_t tag;
    Outcome outcome;
  };

  std::vector<Publish> publishes;
  std::vector<Settlement> settlements;
  size_t bytes = 0;
};

}  // namespace waybill::engine
