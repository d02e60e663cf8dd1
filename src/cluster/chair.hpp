// What only the main engine does for the cluster, besides its herald: it gives queues their homes,
// removes those whose clients died with a node, and asks the other engines. The engine's thread
// only.
#pragma once

#include <list>

#include "cluster/herald.hpp"
#include "cluster/member.hpp"

namespace waybill::cluster {

class Chair {
 public:
  Chair(engine::Engine& engine, Surroundings& surroundings);

  Herald& herald() { return herald_; }
  Home choose_home(const engine::QueueDeclaration& declaration, const engine::Client* client);
  void remove_queues_of_the_dead(const View& view);

  // As in Member.
  void inquire(Run whom, Bytes question, Member::Reply done);
  void refresh(std::function<void()> done);

  void greet(Guest& guest);
  void forget(const Guest& guest);
  void take(Guest& guest, Type type, Reader& fields);

 private:
  struct Inquiry {
    Run whom;
    Member::Reply done;
  };

  struct Refresh {
    uint64_t number;
    Duration deadline;
    std::set<Run> awaited;
    std::function<void()> done;
  };

  void take_reply(Reader& fields);
  void note_report(Run from, uint64_t number);
  // Makes the calls that are due, so that none comes from inside the one that asked.
  void conclude();

  engine::Context& context_;
  Surroundings& surroundings_;
  Herald herald_;
  std::map<Run, Guest*> guests_;
  std::map<uint64_t, Inquiry> inquiries_;
  std::vector<Member::Reply> unanswerable_;
  std::list<Refresh> refreshes_;
  uint64_t last_number_ = 0;
  uint64_t next_home_;
  std::vector<Run> living_;  // when queues were last looked at
  Timer timer_;
};

}  // namespace waybill::cluster
