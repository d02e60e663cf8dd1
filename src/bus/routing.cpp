#include "bus/routing.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "base/quantities.hpp"
#include "base/text.hpp"

namespace waybill::bus {
namespace {

using Condition = definitions::Route::Condition;

constexpr size_t longest_shown = 200;

// Systems lie in one array, in order of address.
bool overlap(const Systems& some, const Systems& others) {
  return std::ranges::any_of(
      some, [&](const System* system) { return std::ranges::binary_search(others, system); });
}

bool is_busy(const engine::Queue* queue) {
  return queue->count_all() > queue->count(Part::parked) + queue->count(Part::original);
}

// An itinerary is a table of queues, each with a table of routes and their recipients' addresses. A
// colon after a route's name says that these have steps of their own.
void add_to_itinerary(TableWriter& itinerary, const engine::Queue& queue,
                      std::span<const Share> shares) {
  TableWriter routes;
  for (const Share& share : shares) {
    ArrayWriter addresses;
    for (const System* recipient : share.recipients) {
      addresses.text(recipient->address);
    }
    const Route& route = *share.leg->route;
    routes.array(route.defined->name + (share.leg != route.legs.data() ? ":" : ""),
                 addresses.view());
  }
  itinerary.table(queue.name(), routes.view());
}

// One that has left the route still gets what it was promised, but never without its own steps.
void add_recipient(Shares& shares, const Route& route, const System* system, bool had_own_steps) {
  const auto has_it = [&](const Leg& leg) {
    return std::ranges::binary_search(leg.recipients, system);
  };
  const auto found = std::ranges::find_if(route.legs, has_it);
  if (found == route.legs.end() && had_own_steps) {
    return;
  }
  const Leg* leg = found != route.legs.end() ? &*found : route.legs.data();
  const auto gets_the_same = [&](const Share& share) {
    return share.leg == leg || (share.leg->queue == nullptr && leg->queue == nullptr);
  };
  auto share = std::ranges::find_if(shares, gets_the_same);
  share = share != shares.end() ? share : shares.insert(share, {leg});
  const auto place = std::ranges::lower_bound(share->recipients, system);
  if (place == share->recipients.end() || *place != system) {
    share->recipients.insert(place, system);
  }
}

}  // namespace

Routing::Routing(const System& source, Table headers) : source_(source), headers_(headers) {
  for (const Field& header : headers) {
    if (header.name == envelope::data_type) {
      data_type_ = header.value;
    } else if (header.name == envelope::route) {
      named_ = header.value;
    } else if (header.name == envelope::object_id) {
      has_object_ = true;
    } else if (header.name == envelope::destination) {
      boost::split(destination_, header.value, [](char letter) { return letter == ','; });
      std::ranges::for_each(destination_, [](std::string& name) { boost::trim(name); });
    }
  }
}

bool Routing::holds(const Condition& condition) const {
  if (condition.header == envelope::source) {
    return source_.is_among(condition.patterns);
  }
  Bytes value =
      condition.header == envelope::data_type ? data_type_ : headers_.text(condition.header);
  if (value.empty()) {  // a declared field has no prefix
    value = headers_.text(Bytes(condition.header).substr(envelope::prefix.size()));
  }
  return std::ranges::any_of(condition.patterns,
                             [&](Bytes pattern) { return fits(pattern, value); });
}

const Condition* Routing::unmet_by(const Route& route) const {
  const std::vector<Condition>& when = route.defined->when;
  const auto found = std::ranges::find_if_not(when, [&](const auto& one) { return holds(one); });
  return found != when.end() ? &*found : nullptr;
}

Systems Routing::narrow(const Systems& systems) const {
  if (destination_.empty()) {
    return systems;
  }
  Systems left;
  std::ranges::copy_if(systems, std::back_inserter(left),
                       [&](const System* system) { return system->is_among(destination_); });
  return left;
}

Result<Shares> Routing::share_out(std::span<const Route> routes, size_t body_size) const {
  Shares shares;
  const Route* taking = nullptr;
  for (const Route& route : routes) {
    if (!may_take(route) || unmet_by(route) != nullptr) {
      continue;
    }
    taking = &route;
    const size_t before = shares.size();
    for (const Leg& leg : route.legs) {
      if (Systems recipients = narrow(leg.recipients); !recipients.empty()) {
        shares.push_back({&leg, std::move(recipients)});
      }
    }
    if (const auto most = route.defined->max_size;
        most && body_size > *most && shares.size() > before) {
      return fail(ErrorCode::too_large,
                  "the body is over {}, the limit of the route '{}'; send it as a file",
                  format_size(*most), route.defined->name);
    }
  }
  if (taking == nullptr) {
    return fail(ErrorCode::no_route, "no route{} takes data type '{}' with action '{}' from '{}'",
                named_.empty()
                    ? ""
                    : fmt::format(" named '{}'", cut_between_characters(named_, longest_shown)),
                data_type_, headers_.text(envelope::data_action), source_.address);
  }
  if (shares.empty() && !destination_.empty()) {
    return fail(ErrorCode::no_recipient,
                "the destination '{}' names no recipient of the route '{}'",
                cut_between_characters(headers_.text(envelope::destination), longest_shown),
                taking->defined->name);
  }
  if (shares.empty()) {
    return fail(ErrorCode::no_recipient, "no system is among the recipients of the route '{}'",
                taking->defined->name);
  }
  return shares;
}

// An object's messages may take different routes, as when a deletion needs no conversion. If one
// could then overtake another on the way to some recipient, they all wait in the same queue.
Routing::Kin Routing::find_kin(std::span<const Route> routes, const Shares& shares) const {
  Kin kin;
  std::vector<const Leg*> met;  // they reach a recipient that the message has by another leg
  bool must_wait = std::ranges::any_of(shares, [](const Share& share) { return share.leg->queue; });
  for (const Route& route : routes) {
    const auto is_kin = [&](const Condition& condition) {
      return (condition.header != envelope::source && condition.header != envelope::data_type) ||
             holds(condition);
    };
    const auto has_steps = [](const Leg& leg) { return leg.queue != nullptr; };
    if ((route.left_over.empty() && !std::ranges::any_of(route.legs, has_steps)) ||
        !std::ranges::all_of(route.defined->when, is_kin)) {
      continue;
    }
    const auto old = std::ranges::find_if(route.left_over, is_busy);
    for (const Leg& leg : route.legs) {
      const auto meets = [&](const Share& share) {
        return share.leg != &leg && overlap(share.recipients, leg.recipients);
      };
      const bool is_own = std::ranges::find(shares, &leg, &Share::leg) != shares.end();
      const bool is_met = std::ranges::any_of(shares, meets);
      if (old != route.left_over.end() && (is_own || is_met)) {
        kin.old = *old;
        kin.legs.push_back(&leg);
      } else if (has_steps(leg) && (is_own || is_met)) {
        kin.legs.push_back(&leg);
        must_wait |= is_busy(leg.queue);
      }
      if (has_steps(leg) && is_met) {
        met.push_back(&leg);
      }
    }
  }
  if (kin.old != nullptr) {
    return kin;
  }
  std::erase_if(kin.legs, [&](const Leg* leg) {
    return !must_wait || std::ranges::none_of(met, [&](const Leg* other) {
      return overlap(leg->recipients, other->recipients);
    });
  });
  return kin;
}

// A queue has one retry policy, and that matters only to a leg that calls.
engine::Queue* Routing::Kin::queue() const {
  const auto calling = std::ranges::find_if(
      legs, [](const Leg* leg) { return std::ranges::any_of(leg->defined->steps, is_call); });
  return old != nullptr ? old : (calling != legs.end() ? *calling : legs.front())->queue;
}

void Routing::find_queues(std::span<const Route> routes, const Shares& shares,
                          engine::Publication& publication, engine::Targets& targets) const {
  const Kin kin = has_object_ ? find_kin(routes, shares) : Kin();
  const auto is_of_kin = [&](const System* system) {
    return std::ranges::any_of(kin.legs, [&](const Leg* leg) {
      return std::ranges::binary_search(leg->recipients, system);
    });
  };
  TableWriter itinerary;
  Shares common;
  for (const Share& share : shares) {
    if (share.leg->queue == nullptr) {
      Systems waiting;
      for (const System* system : share.recipients) {
        is_of_kin(system) ? waiting.push_back(system) : targets.push_back(system->queue);
      }
      if (!waiting.empty()) {
        common.push_back({share.leg, std::move(waiting)});
      }
    } else if (std::ranges::count(kin.legs, share.leg) > 0) {
      common.push_back(share);
    } else {
      add_to_itinerary(itinerary, *share.leg->queue, {&share, 1});
      targets.push_back(share.leg->queue);
    }
  }
  if (!common.empty()) {
    add_to_itinerary(itinerary, *kin.queue(), {common.data(), common.size()});
    targets.push_back(kin.queue());
  }
  if (shares.size() > 1) {
    std::ranges::sort(targets, {}, &engine::Queue::id);
    targets.erase(std::ranges::unique(targets).begin(), targets.end());
  }
  if (!itinerary.bytes().empty()) {
    publication.annotate(annotation::legs, itinerary.bytes());
  }
}

Result<Shares> shares_after(const Directory& directory, const engine::Queue& queue,
                            const Message& message) {
  const auto routes = Table(message.annotations.text(annotation::legs)).find(queue.name());
  Shares shares;
  // An operator has moved it here.
  if (const Leg* leg = routes ? nullptr : directory.find_leg(queue.name())) {
    const System nobody;
    const engine::Publication publication(message);
    shares.push_back(
        {leg, Routing(nobody, publication.properties().headers()).narrow(leg->recipients)});
  }
  for (const Field& listed : routes.value_or(Field()).table()) {
    const Bytes name = listed.name.substr(0, listed.name.find(':'));
    const Route* route = directory.find_route(name);
    if (route == nullptr) {
      return fail(ErrorCode::no_route, "the route '{}' has been removed", name);
    }
    for (const Field& address : listed.array()) {
      if (const System* system = directory.find_system(address.value)) {
        add_recipient(shares, *route, system, name != listed.name);
      }
    }
  }
  if (shares.empty() || shares.front().recipients.empty()) {
    return fail(ErrorCode::no_recipient, "none of its recipients is on its route any more");
  }
  return shares;
}

}  // namespace waybill::bus
