#include "trace/journey.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace waybill::trace {
namespace {

constexpr std::array<Bytes, 7> state_names{"waiting",   "in-flight", "retrying", "parked",
                                           "delivered", "expired",   "dropped"};

}  // namespace

Bytes name_of(State state) {
  return state_names.at(std::to_underlying(state));
}

Bytes name_of(Hop hop) {
  return std::array<Bytes, 4>{"source-adapter", "hub", "recipient-adapter", "recipient"}.at(
      std::to_underlying(hop));
}

std::optional<State> parse_state(Bytes name) {
  const auto* found = std::ranges::find(state_names, name);
  if (found == state_names.end()) {
    return std::nullopt;
  }
  return static_cast<State>(found - state_names.begin());
}

State overall_state(const std::vector<Recipient>& recipients) {
  std::tuple least(true, true, State::dropped);
  for (const Recipient& recipient : recipients) {
    least =
        std::min(least, {recipient.is_elsewhere, !recipient.passed_to.empty(), recipient.state});
  }
  return std::get<State>(least);
}

bool Viewer::censor(Journey& journey) const {
  const auto queues = readable.find(journey.host);
  if (queues == readable.end()) {
    return false;
  }
  const Bytes own = system_host == journey.host ? Bytes(system) : "";
  if (user == journey.user || (journey.source != journey.user && journey.source == own)) {
    return true;
  }
  const auto is_hidden = [&](Bytes queue) {
    return queue != own && !queues->second.matches(queue);
  };
  std::erase_if(journey.recipients, [&](const auto& one) { return is_hidden(one.queue.name); });
  for (Recipient& recipient : journey.recipients) {
    std::erase_if(recipient.passed_to, is_hidden);
  }
  std::erase_if(journey.steps,
                [&](const Step& step) { return !step.queue.empty() && is_hidden(step.queue); });
  journey.state = overall_state(journey.recipients);
  return !journey.recipients.empty();
}

bool Query::admits(Journey& journey) const {
  const bool may_be_from_source = !source || *source == journey.source || *source == journey.user ||
                                  (journey.is_sequel && needs_sequels());
  if (!may_be_from_source || (viewer && !viewer->censor(journey))) {
    return false;
  }
  // Whoever looks for trouble must find it, even if another recipient is merely waiting.
  if (!recipient && state != State::parked && state != State::retrying) {
    return state.value_or(journey.state) == journey.state;
  }
  return std::ranges::any_of(journey.recipients, [&](const Recipient& one) { return admits(one); });
}

bool Query::admits(const Recipient& one) const {
  return (!recipient || one.queue.name == *recipient) && state.value_or(one.state) == one.state;
}

}  // namespace waybill::trace
