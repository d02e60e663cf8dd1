// Threads that take jobs in order, and hand them back in that order. A thread starts when a job
// finds none free. One thread gives it jobs.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/workers.hpp"

namespace waybill::net {

class WorkerPool {
 public:
  using Job = std::unique_ptr<Workers::Job>;

  // `hand_back` gets each job that is done, on any of the pool's threads.
  WorkerPool(const char* name, size_t most_threads, std::function<void(Job)> hand_back)
      : name_(name), most_threads_(most_threads), hand_back_(std::move(hand_back)) {}
  // Waits for the jobs in hand, and drops the others.
  ~WorkerPool();

  void submit(Job job);

 private:
  struct Slot {
    Job job;
    bool is_done = false;
  };

  void serve();
  bool has_news() const { return is_stopping_ || begun_ < slots_.size(); }

  const char* const name_;
  const size_t most_threads_;
  const std::function<void(Job)> hand_back_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Slot> slots_;
  size_t begun_ = 0;  // the slots at the front that a thread has taken
  size_t unfinished_ = 0;
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace waybill::net
