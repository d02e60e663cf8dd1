#include "net/worker_pool.hpp"

#include <pthread.h>

#include "net/waiter.hpp"

namespace waybill::net {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void WorkerPool::submit(Job job) {
  std::unique_lock lock(mutex_);
  slots_.push_back({std::move(job)});
  const bool needs_thread = std::min(++unfinished_, most_threads_) > threads_.size();
  lock.unlock();
  changed_.notify_one();
  if (needs_thread) {
    threads_.emplace_back([this] { serve(); });
  }
}

void WorkerPool::serve() {
  pthread_setname_np(pthread_self(), name_);
  Waiter waiter;
  while (true) {
    std::unique_lock lock(mutex_, std::defer_lock);
    waiter.wait(
        [&] {
          if (lock.try_lock() && !has_news()) {
            lock.unlock();
          }
          return lock.owns_lock();
        },
        [&] {
          lock.lock();
          changed_.wait(lock, [&] { return has_news(); });
        });
    if (is_stopping_) {
      return;
    }
    Slot& slot = slots_[begun_++];
    lock.unlock();
    slot.job->work();
    lock.lock();
    slot.is_done = true;
    --unfinished_;
    for (; begun_ > 0 && slots_.front().is_done; --begun_) {
      hand_back_(std::move(slots_.front().job));
      slots_.pop_front();
    }
  }
}

}  // namespace waybill::net
