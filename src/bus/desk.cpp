#include "bus/desk.hpp"

namespace waybill::bus {

void Desk::when_synced(std::function<void()> action) {
  unsynced_.emplace_back(engine_.context().store.journal().demand_sync(), std::move(action));
}

void Desk::end_turn() {
  const storage::Journal& journal = engine_.context().store.journal();
  while (!unsynced_.empty() && journal.is_synced(unsynced_.front().first)) {
    const auto action = std::move(unsynced_.front().second);
    unsynced_.pop_front();
    action();
  }
}

}  // namespace waybill::bus
