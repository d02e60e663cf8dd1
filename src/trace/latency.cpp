#include "trace/latency.hpp"

#include "trace/vocabulary.hpp"

namespace waybill::trace {

void Latency::count(Bytes queue, const Message& message, Time left) {
  const Duration stay = std::max(left - message.arrived, 0ms);  // the clock may have been set back
  if (filter_.passes(queue)) {
    add(without_secret(queue), stay);
  } else if (const std::string address = address_of(message.exchange, message.routing_key);
             filter_.passes(address)) {
    add(without_secret(address), stay);
  }
}

void Latency::add(Bytes address, Duration stay) {
  auto row = rows_.find(address);
  if (row == rows_.end()) {
    const Bytes label = rows_.size() < most_addresses ? address : other_addresses;
    row = rows_.try_emplace(std::string(label)).first;
  }
  Histogram& histogram = row->second;
  ++histogram.count;
  histogram.sum_ms += stay.count();
  ++histogram.buckets.at(std::ranges::lower_bound(bounds_ms, stay.count()) - bounds_ms.begin());
}

}  // namespace waybill::trace
