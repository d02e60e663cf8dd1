// Makes one engine a part of its cluster. It dials every journal, to which it forwards messages and
// its clients' requests. If it has a journal, it serves those who dial it. The engine's thread
// only.
#pragma once

#include "cluster/surroundings.hpp"
#include "engine/engine.hpp"

namespace waybill::cluster {

// For the engine of any journal but the main one: the definitions come from `main`, which is only
// read, and all else is in `own`.
std::unique_ptr<storage::Catalog> combine_catalogs(storage::Catalog& own, storage::Catalog& main);

class Member {
 public:
  using Reply = std::function<void(Result<std::string>)>;

  // Between Engine::open() and recover(). The engine's settings have its membership. It goes after
  // the connections and all other clients of the engine, and before the engine.
  static std::unique_ptr<Member> make(engine::Engine& engine, Surroundings& surroundings);
  virtual ~Member() = default;

  // After recovery, and once the first definitions are on disk.
  virtual void start() = 0;
  virtual std::unique_ptr<net::Protocol> accept(net::Stream& stream) = 0;
  // After the engine's own. Returns whether that has more to do at once.
  virtual bool end_turn() = 0;

  // It has the cluster's definitions, so it may take clients.
  virtual bool is_ready() const = 0;
  // What its clients have published has reached its queues.
  virtual bool is_drained() const = 0;

  // The rest is for the main engine, whose API speaks for all.

  // Puts a question of the API's own to another engine, whose `answerer` gets it. `done` is called
  // once and later, with an error if that engine is not linked or goes first.
  virtual void inquire(Run whom, std::string question, Reply done) = 0;
  std::function<void(Bytes question, Reply reply)> answerer;

  // Has each journal report on its queues, so that those here have their counts. `done` is called
  // later, also if some did not answer within a second.
  virtual void refresh(std::function<void()> done) = 0;
};

}  // namespace waybill::cluster
