#include "cluster/sweeper.hpp"

#include "base/text.hpp"
#include "engine/virtual_host.hpp"

namespace waybill::cluster {
namespace {

constexpr Bytes prefix = "cluster consumed ";
constexpr Duration patience = 1min;

std::string key_of(uint64_t queue) {
  return fmt::format("{}{}", prefix, queue);
}

}  // namespace

void Sweeper::look() {
  for (const auto& [id, queue] : context_.queues) {
    if (!queue->is_remote() && !queue->is_durable() && queue->consumer_count() > 0 &&
        queue->declaration().auto_delete) {
      context_.ledger.put(key_of(id), "1");
      deserted_since_.erase(id);
    }
  }
  std::vector<uint64_t> consumed;
  for (const auto& [key, note] : context_.ledger.under(prefix)) {
    consumed.push_back(parse_number<uint64_t>(Bytes(key).substr(prefix.size())).value_or(0));
  }
  const Duration now = context_.clock.uptime();
  for (const uint64_t id : consumed) {
    engine::Queue* queue = find_in(context_.queues, id);
    if (queue == nullptr) {
      context_.ledger.erase(key_of(id));
      deserted_since_.erase(id);
    } else if (queue->consumer_count() == 0 &&
               now - deserted_since_.try_emplace(id, now).first->second >= patience) {
      queue->host().remove(*queue, {});
    }
  }
}

}  // namespace waybill::cluster
