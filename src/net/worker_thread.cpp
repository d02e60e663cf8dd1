#include "net/worker_thread.hpp"

#include <pthread.h>

namespace waybill::net {

WorkerThread::WorkerThread(const char* name, std::function<void(Job)> hand_back)
    : thread_([this, name, hand_back = std::move(hand_back)] {
        pthread_setname_np(pthread_self(), name);
        while (Job job = next()) {
          job->work();
          hand_back(std::move(job));
        }
      }) {}

WorkerThread::~WorkerThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void WorkerThread::submit(Job job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
}

WorkerThread::Job WorkerThread::next() {
  const auto is_ready = [&] { return stopping_ || !jobs_.empty(); };
  waiter_.wait(
      [&] {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        return lock && is_ready();
      },
      [&] {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, is_ready);
      });
  const std::lock_guard lock(mutex_);
  if (stopping_) {
    return nullptr;
  }
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

}  // namespace waybill::net
