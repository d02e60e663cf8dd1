// Keeps one life of a node going. It has a thread and a connection of its own, so that nothing
// else that the node does can hold it up. Any thread.
#pragma once

#include <atomic>
#include <thread>

#include "membership/register.hpp"

namespace waybill::membership {

class Lease {
 public:
  Lease(const Settings& settings, const postgres::Database::Address& address, Run life);
  ~Lease();

  Run life() const { return life_; }
  // Whether it is certain that no other node can have taken this one for dead.
  bool is_held() const;
  // Whether a lease that has run out means that its node is dead. It does not while the database
  // is, or has lately been, out of reach for this node too: the other may be about to renew.
  bool may_judge_others() const;

  // It is renewed no more.
  void end() const { register_.interrupt(); }

 private:
  void keep();

  const Run life_;
  const Duration length_;
  Register register_;
  std::atomic<Duration> renewed_;  // when the latest renewal that succeeded was begun
  std::atomic<Duration> grace_end_;
  std::thread thread_;
};

}  // namespace waybill::membership
