// The figures of a run, printed as one line of JSON. bench/README.md says what each one means.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "generator/ledger.hpp"
#include "generator/usage.hpp"

namespace bench {

// Counters at one edge of the measured window.
struct Snapshot {
  CpuUsage cpu;
  uint64_t messages = 0;  // deliveries, or confirms when nothing consumes
};

class Report {
 public:
  using Value = std::variant<uint64_t, double, bool, std::string>;

  void add(std::string key, Value value) { fields_.emplace_back(std::move(key), std::move(value)); }
  void add_rates(const Options& options, const Snapshot& from, const Snapshot& to);
  void add_cores(const Options& options, const CpuUsage& from, const CpuUsage& to);
  void add_latency(const std::string& name, const Histogram& histogram);
  void add_memory(MemoryWatch& memory);

  // Adds a count that should be 0.
  void add_fault(std::string key, uint64_t count);
  bool has_faults() const { return has_faults_; }

  void print() const;

 private:
  std::vector<std::pair<std::string, Value>> fields_;
  bool has_faults_ = false;
};

}  // namespace bench
