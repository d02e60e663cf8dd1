#include "simulation/journeys.hpp"

#include "trace/store.hpp"

namespace waybill::simulation {
namespace {

using trace::State;
using Contents = std::map<std::pair<std::string, MessageId>, Model::Stay>;

void wait_for(fakes::FakeMachine& machine, const bool& done) {
  while (!done) {
    machine.trace().end_turn();
    require(machine.workers().step_all(), "a reader gets no answer");
  }
}

Contents read_queues(fakes::FakeMachine& machine, Operator& browser) {
  Contents contents;
  for (const std::string& name : keys_of(machine.host().queues())) {
    for (const Part part : {Part::waiting, Part::delayed, Part::parked}) {
      bool done = false;
      browser.browse(*machine.host().find_queue(name), part, [&](const Operator::Listing& listing) {
        for (const auto& [id, stay] : listing) {
          contents[{name, id}] = stay;
        }
        done = true;
      });
      wait_for(machine, done);
    }
  }
  return contents;
}

std::vector<trace::Journey> read_journeys(fakes::FakeMachine& machine, bool syncs_fail) {
  trace::Query query{.limit = 500, .queue_exists = [&](const trace::QueueName& queue) {
                       return machine.host().find_queue(queue.name) != nullptr;
                     }};
  std::vector<trace::Journey> journeys;
  do {
    bool done = false;
    machine.trace().search(query, [&](trace::Answer answer) {
      require(!answer.incomplete || syncs_fail, "the trace store cannot read its files");
      std::ranges::move(answer.journeys, std::back_inserter(journeys));
      query.after = answer.next;
      done = true;
    });
    wait_for(machine, done);
  } while (query.after);
  return journeys;
}

State state_of(const Model::Stay& stay) {
  if (stay.part == Part::parked) {
    return State::parked;
  }
  return stay.part == Part::delayed && stay.attempts > 0 ? State::retrying : State::waiting;
}

}  // namespace

void check_journeys(fakes::FakeMachine& machine, Operator& browser, bool syncs_fail) {
  Contents contents = read_queues(machine, browser);
  for (const trace::Journey& journey : read_journeys(machine, syncs_fail)) {
    for (const trace::Recipient& recipient : journey.recipients) {
      if (recipient.state >= State::delivered) {
        continue;
      }
      const MessageId id = recipient.id;
      const auto found = contents.extract({recipient.queue.name, id});
      require(!found.empty(),
              fmt::format("is gone from {}, but its journey says {}", recipient.queue.name,
                          name_of(recipient.state)),
              id);
      const Model::Stay& stay = found.mapped();
      require(journey.sequence == stay.origin, "is in another's journey", id);
      require(recipient.state == state_of(stay) && recipient.attempts == stay.attempts,
              "has a journey in the wrong state", id);
      require(stay.part != Part::delayed || recipient.due == stay.due,
              "has a journey with the wrong due time", id);
      require(stay.part != Part::parked || recipient.cause == stay.cause,
              "has a journey with the wrong cause", id);
    }
  }
  for (const auto& [place, stay] : contents) {
    require(false, fmt::format("is in {}, but no journey says so", place.first), place.second);
  }
}

}  // namespace waybill::simulation
