// What the configuration says of the cluster. Any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace waybill::membership {

struct Settings {
  std::string database;  // as libpq takes it; empty for a single node
  std::string node;
  std::optional<uint8_t> journals;  // for a new cluster
  bool is_single_database = false;
  bool rebalances = true;  // without being asked
  uint16_t port = 25672;
  // Where other nodes reach this one. Empty: the address from which it reaches the database.
  std::string host;
  uint16_t public_port = 0;  // if it is not `port`
  std::string bind;          // empty: that host
};

}  // namespace waybill::membership
