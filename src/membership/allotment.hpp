// Which node should hold which journal. Every node that has the same bulletin comes to the same
// answer, so they need no leader. Any thread.
#pragma once

#include "membership/bulletin.hpp"

namespace waybill::membership {

struct Move {
  size_t journal;
  std::string node;
};

// Drops the wishes that cannot come true, and gives one to each journal that has no holder or is
// about to lose it.
void allot(Bulletin& bulletin);

// The fewest moves after which no node has two journals more than another. The main journal is
// never among them, since its move would cut every MQTT and HTTP connection.
std::vector<Move> even_out(const Bulletin& bulletin);

}  // namespace waybill::membership
