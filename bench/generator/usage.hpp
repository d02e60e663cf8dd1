// What the broker, the generator and the rest of the machine use: processor time and memory.
#pragma once

#include <cstdint>

namespace bench {

// With no process (0), every figure of the broker is 0.
struct CpuUsage {
  static CpuUsage read(int broker_pid);

  uint64_t at_ns = 0;
  uint64_t generator_ns = 0;
  uint64_t broker_ns = 0;
  uint64_t idle_ns = 0;  // of all processors
};

struct MemoryUsage {
  static MemoryUsage read(int pid);

  double rss_mib = 0;
  double anonymous_mib = 0;
};

// Follows a process's memory, reading it at most ten times a second.
class MemoryWatch {
 public:
  explicit MemoryWatch(int pid) : pid_(pid), first_(MemoryUsage::read(pid)) {}

  void tick(uint64_t now_ns);
  MemoryUsage sample();
  const MemoryUsage& first() const { return first_; }
  const MemoryUsage& peak() const { return peak_; }

 private:
  int pid_;
  MemoryUsage first_;
  MemoryUsage peak_;
  uint64_t next_sample_ns_ = 0;
};

}  // namespace bench
