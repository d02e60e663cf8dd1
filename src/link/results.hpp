// The last results of commands, for an operator to read. They are in memory only, since each has
// also gone to the command's source. The engine's thread only.
#pragma once

#include <deque>

#include "bus/commands.hpp"

namespace waybill::link {

class Results {
 public:
  void add(Bytes address, Time time, bus::CommandResult result);
  // Newest first.
  json::array of(Bytes address) const;

 private:
  struct Kept {
    size_t size() const { return sizeof(Kept) + result.id.size() + result.body.size(); }

    std::string address;
    Time time;
    bus::CommandResult result;
  };

  std::deque<Kept> kept_;  // the oldest first
  size_t bytes_ = 0;
};

}  // namespace waybill::link
