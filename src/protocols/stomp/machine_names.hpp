// The names by which clients may call this machine, since many put that in `host` where a virtual
// host belongs. It never asks DNS. One thread.
#pragma once

#include <set>
#include <string>

#include "base/bytes.hpp"

namespace waybill::stomp {

class MachineNames {
 public:
  // "*" stands for every name.
  void add(Bytes name);
  // The host name, and what /etc/hosts calls the machine's addresses. It blocks, so call it at
  // start-up.
  void discover();

  // Any numeric address counts: behind NAT, the one that was dialled is on no interface of ours.
  bool contains(Bytes name) const;

 private:
  std::set<std::string> names_{"localhost"};
  std::string short_name_;  // which counts in any domain
};

}  // namespace waybill::stomp
