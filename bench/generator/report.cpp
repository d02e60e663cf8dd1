#include "generator/report.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

double difference(uint64_t from, uint64_t to) {
  return static_cast<double>(to - from);
}

// No more digits than a measurement can support.
Json to_json(double value) {
  if (value >= 1000) {
    return std::llround(value);
  }
  return std::stod(fmt::format("{:.4g}", value));
}

Json to_json(const auto& value) {
  return value;
}

}  // namespace

void Report::add_rates(const Options& options, const Snapshot& from, const Snapshot& to) {
  double messages = difference(from.messages, to.messages);
  if (messages == 0) {
    add("msgs_per_s", 0.0);
    return;
  }
  double rate = messages / to_seconds(to.cpu.at_ns - from.cpu.at_ns);
  add("msgs_per_s", rate);
  add("body_mib_per_s", rate * static_cast<double>(options.size) / (1 << 20));
  if (options.pid != 0) {
    add("broker_us_per_msg", difference(from.cpu.broker_ns, to.cpu.broker_ns) / 1e3 / messages);
  }
  add("generator_us_per_msg",
      difference(from.cpu.generator_ns, to.cpu.generator_ns) / 1e3 / messages);
}

void Report::add_cores(const Options& options, const CpuUsage& from, const CpuUsage& to) {
  double elapsed_ns = difference(from.at_ns, to.at_ns);
  if (elapsed_ns == 0) {
    return;
  }
  double generator = difference(from.generator_ns, to.generator_ns) / elapsed_ns;
  add("seconds", elapsed_ns / 1e9);
  add("generator_cores", generator);
  if (options.pid == 0) {
    return;
  }
  double broker = difference(from.broker_ns, to.broker_ns) / elapsed_ns;
  double idle = difference(from.idle_ns, to.idle_ns) / elapsed_ns;
  auto cores = static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  add("broker_cores", broker);
  add("other_cores", std::max(0.0, cores - idle - generator - broker));
}

void Report::add_latency(const std::string& name, const Histogram& histogram) {
  if (histogram.empty()) {
    return;
  }
  add(name + "_p50_us", histogram.quantile_us(0.5));
  add(name + "_p99_us", histogram.quantile_us(0.99));
  add(name + "_p999_us", histogram.quantile_us(0.999));
  add(name + "_max_us", histogram.quantile_us(1));
}

void Report::add_memory(MemoryWatch& memory) {
  MemoryUsage now = memory.sample();
  add("anon_before_mib", memory.first().anonymous_mib);
  add("anon_mib", now.anonymous_mib);
  add("anon_peak_mib", memory.peak().anonymous_mib);
  add("rss_mib", now.rss_mib);
  add("rss_peak_mib", memory.peak().rss_mib);
}

void Report::add_fault(std::string key, uint64_t count) {
  add(std::move(key), count);
  has_faults_ = has_faults_ || count > 0;
}

void Report::print() const {
  Json line = Json::object();
  for (const auto& [key, value] : fields_) {
    line[key] = std::visit([](const auto& held) { return to_json(held); }, value);
  }
  // An error may quote whatever bytes the broker sent.
  fmt::print("{}\n", line.dump(-1, ' ', true, Json::error_handler_t::replace));
  std::fflush(stdout);
}

}  // namespace bench
