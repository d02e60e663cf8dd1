#include "generator/usage.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "generator/clock.hpp"

namespace bench {
namespace {

uint64_t process_cpu_ns(int pid) {
  clockid_t clock{};
  if (clock_getcpuclockid(pid, &clock) != 0) {
    fail(fmt::format("no process {}", pid));
  }
  return clock_ns(clock);
}

uint64_t machine_idle_ns() {
  std::string skipped;  // the label, then user, nice and system time
  uint64_t idle = 0;
  uint64_t io_wait = 0;
  std::ifstream("/proc/stat") >> skipped >> skipped >> skipped >> skipped >> idle >> io_wait;
  return (idle + io_wait) * (second_ns / static_cast<uint64_t>(sysconf(_SC_CLK_TCK)));
}

}  // namespace

CpuUsage CpuUsage::read(int broker_pid) {
  return {.at_ns = clock_ns(),
          .generator_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
          .broker_ns = broker_pid != 0 ? process_cpu_ns(broker_pid) : 0,
          .idle_ns = machine_idle_ns()};
}

MemoryUsage MemoryUsage::read(int pid) {
  MemoryUsage usage;
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmRSS:")) {
      usage.rss_mib = std::stod(line.substr(6)) / 1024;
    } else if (line.starts_with("RssAnon:")) {
      usage.anonymous_mib = std::stod(line.substr(8)) / 1024;
    }
  }
  return usage;
}

void MemoryWatch::tick(uint64_t now_ns) {
  if (pid_ != 0 && now_ns >= next_sample_ns_) {
    next_sample_ns_ = now_ns + 100 * millisecond_ns;
    sample();
  }
}

MemoryUsage MemoryWatch::sample() {
  MemoryUsage usage = MemoryUsage::read(pid_);
  peak_.rss_mib = std::max(peak_.rss_mib, usage.rss_mib);
  peak_.anonymous_mib = std::max(peak_.anonymous_mib, usage.anonymous_mib);
  return usage;
}

}  // namespace bench
