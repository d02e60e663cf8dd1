// All that serves the clients of one engine, whether that is a single node or a part of a cluster.
// The engine's thread only.
#pragma once

#include "api/server.hpp"
#include "cli/listeners.hpp"
#include "cli/node.hpp"

namespace waybill::cli {

inline constexpr const char* first_user = "admin";

class Services {
 public:
  // Before recovery. Both must outlive it.
  static std::unique_ptr<Services> make(Node& node, const Configuration& configuration);
  // It shuts the loop down first, since connections go before their servers.
  virtual ~Services() = default;

  // Recovers the engine, gives a new one its first definitions, and starts all else. It blocks.
  virtual Result<> recover(bool dev) = 0;
  // After that, and before the first client. The listeners must outlive the loop's run.
  virtual void introduce(const Listeners& listeners) = 0;
  // As Node::run() wants it.
  virtual bool end_turn() = 0;

  // Only a single node or a cluster's main engine has those for MQTT and HTTP.
  virtual const Listeners::Factories& factories() const = 0;
  virtual api::Server& api() = 0;
};

}  // namespace waybill::cli
