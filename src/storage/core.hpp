// The parts of a store that all its queue indexes and background jobs share. The engine's thread
// only.
#pragma once

#include "storage/holds.hpp"
#include "storage/pager.hpp"
#include "storage/read_ahead.hpp"

namespace waybill::storage {

struct Core {
  Core(const Environment& outside, const Limits& sizes, Salt salt)
      : environment(outside),
        limits(sizes),
        logs(limits),
        journal(environment, limits, salt, logs.journal),
        reads(environment, salt),
        read_ahead(environment.clock, limits, reads),
        pager(limits, logs, journal, reads) {}

  void retain(const Entry& entry) {
    logs.of(entry.position).retain(entry.position, entry.weight());
  }
  void release(const Entry& entry) {
    logs.of(entry.position).release(entry.position, entry.weight());
  }

  const Environment environment;
  const Limits limits;
  Logs logs;
  Journal journal;
  ColdReads reads;
  ReadAhead read_ahead;
  Pager pager;
  Holds holds;
  List<QueueIndex> indexes;  // those that have ever held an entry

  MessageId next_id{1};
  // Messages below this were in a queue at a crash, so they may have been delivered before.
  MessageId uncertain_below{};
};

}  // namespace waybill::storage
