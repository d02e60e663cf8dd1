// Calls that end in a callback, for a task to await. The engine's thread only.
#pragma once

#include "files/task.hpp"
#include "net/side_thread.hpp"

namespace waybill::backup {

using files::Task;

// `start` gets a function, to be called once with the result.
template <typename T, typename Start>
Task<T> eventually(Clock& clock, Start start) {
  files::Signal signal(clock);
  std::optional<Result<T>> outcome;
  start([&](Result<T> result) {
    outcome.emplace(std::move(result));
    signal.raise();
  });
  if (!outcome) {
    co_await signal.wait();
  }
  co_return std::move(outcome.value());
}

template <typename Work>
using ValueOf = typename std::invoke_result_t<Work>::value_type;

template <typename Work>
Task<ValueOf<Work>> on_worker(Clock& clock, Workers& workers, Worker worker, Work work) {
  return eventually<ValueOf<Work>>(
      clock, [&workers, worker, work](auto done) { workers.run(worker, work, done); });
}

// `work` must own or share all that it touches, since nobody waits for that thread at a stop.
template <typename Work>
Task<ValueOf<Work>> on_side(Clock& clock, net::SideThread& thread, Work work) {
  return eventually<ValueOf<Work>>(clock, [&thread, work](auto done) { thread.run(work, done); });
}

}  // namespace waybill::backup
