#include "trace/tally.hpp"

#include <map>

namespace waybill::trace {
namespace {

State state_of(const Trail::Stay& stay) {
  if (stay.is_elsewhere) {
    return State::in_flight;
  }
  return stay.sweep ? State::dropped : stay.state;
}

Recipient recipient_of(const Trail::Stay& stay) {
  Recipient recipient{*stay.queue, MessageId{stay.id}, state_of(stay),
                      stay.since,  stay.attempts,      stay.cause};
  if (stay.sweep) {
    recipient.since = stay.sweep->time;
    recipient.cause = stay.sweep->cause;
  } else if (stay.state == State::retrying || (stay.part == Part::delayed && !stay.is_over())) {
    recipient.due = stay.due;
  }
  recipient.part = stay.name;
  recipient.is_elsewhere = stay.is_elsewhere;
  recipient.is_at_adapter = stay.is_at_adapter && !stay.is_over() && !stay.sweep;
  return recipient;
}

}  // namespace

std::vector<Recipient> recipients_of(const std::vector<Trail::Stay>& stays) {
  struct Group {
    const Trail::Stay* first;
    uint64_t parts = 0;
    std::vector<const QueueName*> passed_to;
  };
  std::vector<Group> groups;
  std::map<std::tuple<const QueueName*, State, bool, bool, bool>, size_t> of_parts;
  for (const Trail::Stay& stay : stays) {
    if (stay.part == Part::original) {
      continue;
    }
    size_t at = groups.size();
    if (!stay.name.empty()) {
      const std::tuple kind(stay.queue, state_of(stay), stay.passed_to.empty(), stay.is_sought,
                            stay.is_at_adapter && !stay.is_over());
      at = of_parts.try_emplace(kind, at).first->second;
    }
    Group& group = at == groups.size() ? groups.emplace_back(&stay) : groups[at];
    group.parts += stay.name.empty() ? 0 : 1;
    Trail::add_queues(group.passed_to, stay.passed_to);
  }

  std::vector<Recipient> recipients;
  for (const Group& group : groups) {
    Recipient& recipient = recipients.emplace_back(recipient_of(*group.first));
    recipient.parts = group.parts;
    for (const QueueName* queue : group.passed_to) {
      recipient.passed_to.push_back(queue->name);
    }
  }
  return recipients;
}

}  // namespace waybill::trace
