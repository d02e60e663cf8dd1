// A virtual host's own settings and its policies.
#include "engine/documents.hpp"

namespace waybill::engine {

void VirtualHost::configure(HostSettings settings) {
  settings_ = std::move(settings);
  context_.define(document_of(*this));
}

void VirtualHost::put_policy(const PolicyRef& policy) {
  context_.define(document_of(*this, *policy));
  adopt_policy(policy);
}

void VirtualHost::adopt_policy(const PolicyRef& policy) {
  const PolicyRef replaced = std::exchange(policies_.of(policy->by_operator)[policy->name], policy);
  reapply_policies(*policy);
  if (replaced && replaced->pattern.text() != policy->pattern.text()) {
    reapply_policies(*replaced);
  }
}

void VirtualHost::remove_policy(Bytes name, bool by_operator) {
  if (const auto removed = policies_.of(by_operator).extract(std::string(name))) {
    context_.define(removal_of(document_of(*this, *removed.mapped())));
    reapply_policies(*removed.mapped());
  }
}

void VirtualHost::reapply_policies(const Policy& changed) {
  ++context_.topology_version;
  for (const auto& [name, queue] : queues_) {
    if (changed.pattern.matches(name)) {
      queue->apply_policies();
    }
  }
  for (const auto& [name, exchange] : exchanges_) {
    if (changed.pattern.matches(name)) {
      exchange->apply_policies();
    }
  }
}

void VirtualHost::clear(Bytes user) {
  for (const std::string& name : keys_of(queues_)) {
    remove(*queues_.at(name), user);
  }
  remove_exchanges(keys_of(exchanges_));
  for (const bool by_operator : {false, true}) {
    for (const std::string& name : keys_of(policies_.of(by_operator))) {
      remove_policy(name, by_operator);
    }
  }
  context_.define(removal_of(document_of(*this)));
}

void VirtualHost::count_messages() {
  uint64_t ready = 0;
  uint64_t unacknowledged = 0;
  for (const auto& [name, queue] : queues_) {
    ready += queue->count_ready();
    unacknowledged += queue->count_unacknowledged();
  }
  meter.set(Count::ready, ready);
  meter.set(Count::unacknowledged, unacknowledged);
}

void VirtualHost::sample(Duration uptime) {
  for (const auto& [name, queue] : queues_) {
    queue->count_messages();
    queue->meter.sample(uptime, true);
  }
  for (const auto& [name, exchange] : exchanges_) {
    exchange->meter.sample(uptime, true);
  }
  meter.sample(uptime, true);
}

}  // namespace waybill::engine
