#include "bus/desk.hpp"

namespace waybill::bus {

void Desk::when_synced(std::function<void()> action) {
  unsynced_.emplace_back(engine_.context().store.journal().demand_sync(), std::move(action));
}

void Desk::when_defined(std::function<void()> action) {
  engine::ClusterPort* cluster = engine_.context().cluster;
  if (cluster == nullptr) {
    return when_synced(std::move(action));
  }
  // By then the bus has drawn its own conclusions from the change.
  when_synced([this, cluster, action = std::move(action)] {
    unshared_.emplace_back(cluster->definitions_everywhere(), action);
  });
}

void Desk::end_turn() {
  const storage::Journal& journal = engine_.context().store.journal();
  while (!unsynced_.empty() && journal.is_synced(unsynced_.front().first)) {
    const auto action = std::move(unsynced_.front().second);
    unsynced_.pop_front();
    action();
  }
  while (!unshared_.empty() && unshared_.front().first.is_kept()) {
    const auto action = std::move(unshared_.front().second);
    unshared_.pop_front();
    action();
  }
}

}  // namespace waybill::bus
