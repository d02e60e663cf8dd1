// What the configuration says of the cluster. Any thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.hpp"

namespace waybill::membership {

struct Settings {
  static constexpr uint8_t usual_journals = 6;

  bool is_configured = false;  // the file has the table
  std::string database;        // as libpq takes it; empty for a single node
  std::string node;
  std::optional<uint8_t> journals;  // for a new cluster
  uint64_t journal_max_size = UINT64_MAX;
  std::optional<bool> is_single_database;  // no value means no
  bool rebalances = true;                  // without being asked
  Duration lease = 3s;
  uint16_t port = 25672;
  // Where other nodes reach this one. Empty: the address from which it reaches the database.
  std::string host;
  uint16_t public_port = 0;  // if it is not `port`
  std::string bind;          // empty: that host
};

}  // namespace waybill::membership
