// Where the engine's thread sends whatever is slow. Call it from that thread only.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace waybill {

// Each worker has threads of its own, so a slow kind never delays another. Its jobs finish in
// order. `transform` and `wire` (TLS and compression) work on several at once, and the others on
// one.
enum class Worker : uint8_t { commit, read, upkeep, compute, trace, log, files, transform, wire };
inline constexpr size_t worker_count = 9;

class Workers {
 public:
  struct Job {
    virtual ~Job() = default;
    virtual void work() = 0;    // on the worker
    virtual void finish() = 0;  // afterwards, on the engine's thread
  };

  virtual ~Workers() = default;
  virtual void submit(Worker worker, std::unique_ptr<Job> job) = 0;
  // How many jobs it works on at once.
  virtual size_t width(Worker /*worker*/) const { return 1; }

  // Runs `work` on the worker, and then gives what it returned to `done` on this thread.
  template <typename Work, typename Done>
  void run(Worker worker, Work work, Done done) {
    struct Bound : Job {
      Bound(Work&& first, Done&& second) : produce(std::move(first)), consume(std::move(second)) {}
      void work() override { result.emplace(produce()); }
      void finish() override { consume(std::move(result.value())); }

      Work produce;
      Done consume;
      std::optional<std::invoke_result_t<Work>> result;
    };
    submit(worker, std::make_unique<Bound>(std::move(work), std::move(done)));
  }
};

}  // namespace waybill
