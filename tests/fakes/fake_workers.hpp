// Workers on the test's own thread, which take a step only when it says so.
#pragma once

#include <array>
#include <deque>
#include <utility>

#include "base/workers.hpp"

namespace waybill::fakes {

class FakeWorkers : public Workers {
 public:
  void submit(Worker worker, std::unique_ptr<Job> job) override {
    waiting_.at(std::to_underlying(worker)).push_back(std::move(job));
  }

  // Each returns whether there was anything to do.
  bool work(size_t worker) {
    auto& jobs = waiting_.at(worker);
    if (jobs.empty()) {
      return false;
    }
    jobs.front()->work();
    done_.push_back(std::move(jobs.front()));
    jobs.pop_front();
    return true;
  }

  bool finish() {
    if (done_.empty()) {
      return false;
    }
    const auto job = std::move(done_.front());
    done_.pop_front();
    job->finish();
    return true;
  }

  bool step_all() {
    bool any = false;
    for (size_t worker = 0; worker < worker_count; ++worker) {
      any |= work(worker);
    }
    while (finish()) {
      any = true;
    }
    return any;
  }

 private:
  std::array<std::deque<std::unique_ptr<Job>>, worker_count> waiting_;
  std::deque<std::unique_ptr<Job>> done_;
};

}  // namespace waybill::fakes
