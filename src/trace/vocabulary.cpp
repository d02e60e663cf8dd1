#include "trace/vocabulary.hpp"

#include <algorithm>

namespace waybill::trace {

Wording wording_of(EventKind kind, Reason reason) {
  switch (kind) {
    case EventKind::arrived:
      return {text::arrived, true};
    case EventKind::left:
      return {text::left, true};
    case EventKind::distributed:
      return {text::distributed, true};
    case EventKind::scaled_down:
      return {text::scaled_down, true};
    case EventKind::dead_lettered:
      return {reason == Reason::expired ? text::expired : text::dead_lettered, true};
    case EventKind::parked:
      return {text::dead_lettered, true};
    case EventKind::moved:
    case EventKind::deleted:
    case EventKind::purged:
    case EventKind::queue_deleted:
    case EventKind::swept:
      return {text::deleted_or_moved, true};
    case EventKind::discarded:
      if (reason == Reason::expired) {
        return {text::expired, true};
      }
      return {reason == Reason::overflowed ? text::overflowed : text::discarded};
    case EventKind::retry_scheduled:
      return {text::retry_scheduled};
    case EventKind::came_due:
      return {text::came_due};
    case EventKind::replayed:
      return {text::replayed};
    case EventKind::edited:
      return {text::edited};
    case EventKind::acknowledged:
      return {text::acknowledged};
    case EventKind::lost:
      return {text::lost};
    case EventKind::requeued:
      return {text::requeued};
    case EventKind::rejected:
      return {text::rejected};
    case EventKind::timed_out:
      return {text::timed_out};
    case EventKind::refused:
      return {text::refused};
    case EventKind::duplicate:
      return {text::duplicate};
    case EventKind::transformed:
      return {text::transformed};
    case EventKind::postponed:
      return {text::postponed};
    case EventKind::relayed:
    case EventKind::shed:
    case EventKind::started:
      break;
  }
  return {};
}

Wording wording_of(Relay::Step step) {
  return {std::array{text::arrived_at_adapter, text::stored_at_adapter, text::delivered_by_adapter,
                     text::retry_scheduled, text::postponed}
              .at(std::to_underlying(step))};
}

Bytes find_text(Bytes spelled) {
  using namespace text;
  // clang-format off
  static constexpr std::array all{
      arrived, left, distributed, expired, dead_lettered, deleted_or_moved, scaled_down,
      acknowledged, rejected, requeued, timed_out, retry_scheduled, delayed, came_due, unroutable,
      refused, duplicate, overflowed, discarded, replayed, edited, transformed, postponed, lost,
      arrived_at_adapter, stored_at_adapter, delivered_by_adapter};
  // clang-format on
  const auto* found = std::ranges::find(all, spelled);
  return found != all.end() ? *found : Bytes();
}

std::string address_of(Bytes exchange, Bytes routing_key) {
  return exchange.empty() ? std::string(routing_key) : fmt::format("{}.{}", exchange, routing_key);
}

}  // namespace waybill::trace
