// A thread that does jobs in order. Any thread may give it one.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/workers.hpp"
#include "net/waiter.hpp"

namespace waybill::net {

class WorkerThread {
 public:
  using Job = std::unique_ptr<Workers::Job>;

  // `hand_back` gets each job that is done, on this thread.
  WorkerThread(const char* name, std::function<void(Job)> hand_back);
  // Waits for the job in hand, and drops the others.
  ~WorkerThread();

  void submit(Job job);

 private:
  Job next();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  bool stopping_ = false;
  Waiter waiter_;
  std::thread thread_;
};

}  // namespace waybill::net
