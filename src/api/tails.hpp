// Copies of the latest messages of the exchanges and queues that somebody is watching. The engine's
// thread only.
#pragma once

#include <deque>
#include <list>

#include "definitions/json.hpp"
#include "engine/engine.hpp"
#include "engine/onlooker.hpp"

namespace waybill::api {

class Tails final : engine::Onlooker {
 public:
  struct Subject {
    bool operator==(const Subject&) const = default;

    std::shared_ptr<const engine::User> user;
    std::string host;
    engine::Destination::Kind kind;
    std::string name;
    std::string key_part;
  };

  explicit Tails(engine::Engine& engine);
  ~Tails() override = default;

  // It starts the tail if need be. With no `after`, there are no messages. `elsewhere` is the sum
  // of what the other engines of a cluster have drained.
  Result<json::object> read(Subject subject, std::optional<uint64_t> after,
                            const json::object& elsewhere = {});
  // Gives what has come since the last time.
  Result<json::object> drain(Subject subject);

 private:
  struct Copy {
    uint64_t number;
    size_t size;
    json::object described;
  };

  struct Tail {
    Subject subject;
    uint64_t first = 0;  // numbers go on from the time, so that those of an ended tail are lower
    uint64_t last = 0;
    uint64_t drained = last;
    Duration read_at{};
    Duration second_ends{};
    size_t taken_this_second = 0;
    std::deque<Copy> copies;
    size_t bytes = 0;
  };

  Result<Tail*> open(Subject subject);
  static void keep(Tail& tail, size_t size, json::object described);
  static json::object news_of(const Tail& tail, uint64_t after);
  void see(const Event& event) override;
  bool may_show(const Subject& subject, const Event& event) const;
  void take(Tail& tail, const Event& event) const;
  void end_idle_ones();

  engine::Engine& engine_;
  Clock& clock_;
  std::list<Tail> tails_;  // the one that was read last is last
  Timer idle_timer_;
};

}  // namespace waybill::api
