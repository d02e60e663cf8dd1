// Sees each message as it is put into queues, or into none, and has no say in it. The engine's
// thread only.
#pragma once

#include "trace/event.hpp"

namespace waybill::engine {

class Onlooker {
 public:
  Onlooker() = default;
  Onlooker(const Onlooker&) = delete;
  virtual ~Onlooker() { look(false); }

  // The event has a `placing` and a `message`.
  static void show(const Event& event) {
    if (looking != nullptr) [[unlikely]] {
      looking->see(event);
    }
  }

 protected:
  // A thread has one at most. While none looks, a message pays for one comparison.
  void look(bool looks) {
    if (looks || looking == this) {
      looking = looks ? this : nullptr;
    }
  }

 private:
  virtual void see(const Event& event) = 0;

  static inline thread_local Onlooker* looking = nullptr;
};

}  // namespace waybill::engine
