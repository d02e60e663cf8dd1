// The engines of a cluster, as the main one's API puts questions to them. It is one of them itself.
// The main engine's thread only.
#pragma once

#include "api/route.hpp"
#include "cluster/member.hpp"
#include "membership/administration.hpp"
#include "net/http.hpp"

namespace waybill::api {

class Server;

class Peers {
 public:
  struct Peer {
    // "journal 3", or "node hub-2" for a front.
    std::string label() const;

    engine::Home home;
    engine::Run run;  // zero while nobody holds the journal
    std::string node;
  };

  // Once and later. Nothing if the engine is away, goes first, or takes too long.
  using Done = std::function<void(std::optional<net::HttpResponse>)>;

  Peers(Server& server, cluster::Member& member, membership::Administration& administration);

  membership::Administration& administration() const { return administration_; }
  size_t journal_count() const;
  Peer journal(engine::Home home) const;
  // The main engine is the first.
  std::vector<Peer> all(Among among) const;

  void ask(const Peer& peer, std::string question, Duration patience, Done done);
  // Waits a few seconds for a journal that is changing hands, and says who has it then.
  void reach(engine::Home home, std::function<void(std::optional<Peer>)> done);
  // Brings the counts of remote queues up to date, as far as their journals answer.
  void count_queues(std::function<void()> done) { member_.refresh(std::move(done)); }

 private:
  struct Awaited {
    Duration deadline;
    Done done;
  };

  uint64_t await(Duration patience, Done done);
  void settle(uint64_t number, std::optional<net::HttpResponse> answer);
  void give_up_on_the_late();
  void try_to_reach(engine::Home home, Duration deadline,
                    std::function<void(std::optional<Peer>)> done);

  Server& server_;
  cluster::Member& member_;
  membership::Administration& administration_;
  Clock& clock_;
  std::map<uint64_t, Awaited> awaited_;
  uint64_t last_number_ = 0;
  Timer patience_timer_;
};

}  // namespace waybill::api
