// Small keyed notes, such as MQTT's sessions and a link's sequence numbers. They ride with the
// journal's batches, so each change is on disk exactly when the messages of its moment are. All of
// them are in memory. The engine's thread only.
#pragma once

#include <map>
#include <ranges>
#include <string>

#include "storage/journal.hpp"

namespace waybill::engine {

class Ledger final : storage::Rider {
 public:
  using Notes = std::map<std::string, std::string, std::less<>>;

  explicit Ledger(storage::Journal& journal);

  // Empty if there is none.
  Bytes find(Bytes key) const;
  // Those whose keys start so, in order.
  std::ranges::subrange<Notes::const_iterator> under(Bytes prefix) const;

  // An empty note takes the key away.
  void put(Bytes key, Bytes note);
  void erase(Bytes key) { put(key, {}); }
  void erase_under(Bytes prefix);

 private:
  void write(Buffer& out, bool everything, storage::Ticket batch) override;
  void restore(Bytes written) override;
  // Returns whether that changed anything.
  bool apply(Bytes key, Bytes note);

  storage::Journal& journal_;
  Notes notes_;
  Buffer changes_;  // since the last batch
};

}  // namespace waybill::engine
