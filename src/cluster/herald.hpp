// On the main engine: sends the definitions to all others, each change once it is on disk, and
// knows when they all have it. The engine's thread only.
#pragma once

#include "cluster/guest.hpp"

namespace waybill::cluster {

class Herald {
 public:
  Herald(engine::Engine& engine, Surroundings& surroundings)
      : engine_(engine), surroundings_(surroundings) {}

  void share(const engine::Document& document);
  engine::Promise promise() const { return {everywhere_, version_}; }

  void greet(Guest& guest);
  void forget(const Guest& guest);
  void take_version(const Guest& guest, uint64_t version);
  void take_barrier(const Guest& guest, uint64_t number);

  // Returns whether the engine has work.
  bool end_turn();

 private:
  // It stays after its link, for as long as its run does.
  struct Follower {
    Guest* guest = nullptr;
    uint64_t snapshot = 0;  // the serial of the notice that it starts with
    uint64_t version = 0;
    std::deque<std::pair<uint64_t, uint64_t>> barriers;  // a version, and its own number for it
  };

  struct Notice {
    storage::Ticket ticket;
    uint64_t serial;
    uint64_t version;
    Type type;
    Buffer documents;
  };

  void post(Type type, Buffer documents);
  void seal();
  void send(const Notice& notice);
  uint64_t find_version_everywhere();

  engine::Engine& engine_;
  Surroundings& surroundings_;
  std::map<Run, Follower> followers_;
  Buffer open_;  // the documents of `version_`, until the turn ends
  std::deque<Notice> notices_;
  uint64_t last_serial_ = 0;
  uint64_t version_ = 1;
  uint64_t committed_ = 1;
  const std::shared_ptr<uint64_t> everywhere_ = std::make_shared<uint64_t>();
};

}  // namespace waybill::cluster
