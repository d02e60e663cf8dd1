// Takes the parcels of one link into their queues, each once, and says when they are on disk. The
// highest id of each sender is kept in the ledger, in the batch that has its parcel. The engine's
// thread only.
#pragma once

#include <deque>

#include "cluster/surroundings.hpp"
#include "cluster/wire.hpp"
#include "engine/context.hpp"
#include "engine/publication.hpp"

namespace waybill::cluster {

// The highest ids that this run has taken, which also covers what was not written.
class Senders {
 public:
  explicit Senders(engine::Ledger& ledger) : ledger_(ledger) {}

  // A journal is one sender through all its runs.
  static std::string key_of(Home home, Run run);
  uint64_t& highest(const std::string& key);
  void write(const std::string& key);
  // No link of such a run may be left.
  void forget_fronts_that_are_over(const View& view);

 private:
  engine::Ledger& ledger_;
  std::map<std::string, uint64_t> highest_;
};

class Inbox {
 public:
  // `node` is the sender's, as in Passage.
  Inbox(engine::Context& context, Senders& senders, std::string key, std::string node);

  // Returns false if a parcel names a queue that this engine has yet to hear of.
  bool take(Reader parcels);
  void acknowledge(Wire& wire);
  bool owes_nothing() const { return owed_.empty(); }

 private:
  struct Owed {
    storage::Ticket ticket;
    uint64_t id;
  };

  // Parcels tend to repeat it.
  struct Route {
    std::string encoded;
    std::string exchange;
    std::string key;
    uint64_t topology_version = 0;
    uint64_t number = 0;
    Bytes host;
    Bytes user;
    engine::Targets queues;
  };

  // Whether the journal has heard of it. Nothing if it must wait.
  std::optional<bool> open(Reader parcel, bool is_resent);
  bool find_route(Bytes encoded, const Message& message);
  bool place(Time due, const Passage& passage);

  engine::Context& context_;
  Senders& senders_;
  const std::string key_;
  const std::string node_;
  Route route_;
  engine::Publication publication_;
  std::deque<Owed> owed_;
  uint64_t acknowledged_ = 0;
  Room room_ = Room::free;
};

}  // namespace waybill::cluster
