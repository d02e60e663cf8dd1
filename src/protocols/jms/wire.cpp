#include "protocols/jms/wire.hpp"

namespace waybill::jms {

void Wire::owe_definitions(const engine::Queue& queue) {
  // Even if another connection declared it, that may have been a moment ago.
  client().await_definitions();
  owe_sync(queue.is_stored() &&
           (!client().is_synced(context().definitions_ticket) || !client().has_all_promised()));
}

Result<> Wire::create_temporary(const Destination& destination) {
  if (!destination.is_temporary()) {
    return fail(Errc::command_invalid, "'{}' is not a temporary destination", destination.key);
  }
  if (temporaries_.size() >= most_temporaries) {
    return fail(Errc::not_allowed, "this connection has {} temporary destinations already",
                most_temporaries);
  }
  if (destination.is_queue()) {
    auto queue = client().host().declare_queue({.name = destination.key, .exclusive = true},
                                               &client(), true);
    WAYBILL_TRY(queue);
    owe_definitions(**queue);
  }
  temporaries_.emplace(destination.is_queue(), destination.key);
  return {};
}

Result<> Wire::delete_temporary(const Destination& destination) {
  if (!has_temporary(destination)) {
    return fail(Errc::not_found, "this connection has no temporary destination '{}'",
                destination.name());
  }
  if (destination.is_queue()) {
    WAYBILL_TRY(delete_unused_queue(destination.key));
  }
  temporaries_.erase({destination.is_queue(), destination.key});
  return {};
}

bool Wire::has_temporary(const Destination& destination) const {
  return temporaries_.contains({destination.is_queue(), destination.key});
}

Result<bool> Wire::delete_unused_queue(Bytes name) {
  const bool was_there = client().host().find_queue(name) != nullptr || doomed_ == name;
  auto deleted = client().host().delete_queue(name, &client(), true, false);
  doomed_ = !deleted && deleted.error().code == Errc::pending ? name : Bytes();
  WAYBILL_TRY(deleted);
  owe_sync(was_there && !client().is_synced(context().definitions_ticket));
  owe_sync(was_there && context().cluster != nullptr);
  return was_there;
}

uint16_t Wire::take_channel_number() {
  const size_t index =
      std::find(channel_numbers_.begin(), channel_numbers_.end(), false) - channel_numbers_.begin();
  channel_numbers_.resize(std::max(channel_numbers_.size(), index + 1));
  channel_numbers_[index] = true;
  return static_cast<uint16_t>(index + 1);
}

Result<> Wire::check_room_for_channel() const {
  if (channel_count_ >= most_channels) {
    return fail(Errc::not_allowed,
                "this connection has {} consumers, producers and transactions already",
                most_channels);
  }
  return {};
}

void Wire::end_sessions(const std::function<void()>& clear) {
  if (has_client()) {
    client().set_congested(true);
    context().run_queues();
    clear();
    temporaries_.clear();
    client().remove_exclusive_queues();
    client().set_name({});
    owe_sync(context().cluster != nullptr);
  }
}

}  // namespace waybill::jms
