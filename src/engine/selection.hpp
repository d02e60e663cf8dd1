// Which of a queue's messages an operator means. It is kept as a field table, so that a job can
// store it. The engine's thread only.
#pragma once

#include "engine/queue.hpp"
#include "storage/index_reader.hpp"

namespace waybill::engine {

struct Selection {
  static Selection decode(Table table);
  TableWriter encode() const;

  // Gives `done` the next messages that may match, always later.
  void read(Queue& queue, storage::Cursor from, size_t most,
            storage::IndexReader::Reply done) const;
  // One that is damaged matches only where nothing is asked of its content.
  bool matches(const storage::Slice::Item& item) const;
  bool looks_at_content() const {
    return !id.empty() || !header.empty() || !text.empty() || since || until;
  }

  Part part = Part::waiting;
  bool in_flight = false;
  // Each of these is empty where it is not asked for.
  std::string id;
  std::vector<std::string> id_headers;
  std::string header;  // NAME, or NAME=VALUE
  std::string text;    // in the body
  std::string cause;
  std::optional<Time> since;  // of its arrival
  std::optional<Time> until;
  // Only these are looked at, and every one with an id below `all_below`.
  std::vector<MessageId> listed;  // in order
  MessageId all_below{UINT64_MAX};
  MessageId transient_below{};  // likewise, if it is not in the journal
};

}  // namespace waybill::engine
