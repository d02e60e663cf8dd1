#include "remote/steps.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

// A try is four events at most: out, back, scheduled, due.
constexpr size_t events_in_a_try = 4;
constexpr size_t longest_unfolded_run = 3 * events_in_a_try;

constexpr std::string_view dead_lettered = "ARRIVED_AT_THE_DEAD_LETTER_QUEUE";

using Events = std::vector<const json::value*>;

struct Phrase {
  std::string_view event;  // without MESSAGE_
  std::string_view words;
  std::string_view cause;  // if given, the phrase is only for this one
};

// The first that fits is taken.
constexpr auto phrases = std::to_array<Phrase>({
    {"ARRIVED_AT_THE_SERVER", "received from {user}"},
    {"LEFT_THE_SERVER", "handed to {user}"},
    {"LEFT_THE_SERVER_DURING_DISTRIBUTION", "brought here from the node {from}"},
    {"SCALED_DOWN", "handed over to the node {to}, as its own was retired"},
    {"ARRIVED_AT_THE_ADAPTER", "accepted by its source's adapter"},
    {"STORED_AT_THE_ADAPTER", "stored by the recipient's adapter"},
    {"DELIVERED_BY_THE_ADAPTER", "accepted by the recipient from its adapter"},
    {"ACKNOWLEDGED", "accepted by {user}"},
    {"REJECTED", "rejected by {user}"},
    {"TIMED_OUT", "taken back from {user}, which held it too long"},
    {"REQUEUED", "put back in the queue{because}"},
    {"RETRY_SCHEDULED", "set aside for retry {attempt}, due at {due}"},
    {"CAME_DUE", "offered to consumers, as its time had come"},
    {"DELAYED", "held back until {due}, as its sender asked"},
    {"UNROUTABLE", "dropped, as no queue takes messages for {address}"},
    {"REFUSED", "turned away, as the queue was full"},
    {"DUPLICATE", "sent again {times}; the broker kept only the first"},
    {"DROPPED_BY_LENGTH_LIMIT", "pushed out, as the queue was full"},
    {"DISCARDED", "thrown away, as it was rejected and had nowhere else to go"},
    {"DELETED_OR_MOVED", "deleted{by}", "deleted by an operator"},
    {"DELETED_OR_MOVED", "moved{by}", "moved by an operator"},
    {"DELETED_OR_MOVED", "removed{by}{because}"},
    {"REPLAYED", "put back for another try{by}"},
    {"EDITED", "edited{by}; the original is kept"},
    {"TRANSFORMED", "filtered out by the route's steps", "filtered out by its route"},
    {"TRANSFORMED", "made into {messages} by the route's steps"},
    {"RECIPIENT_UNREACHABLE", "tried {times}, but the recipient could not be reached ({cause})"},
    {"LOST", "lost{because}"},
    {"ARRIVED_AT_THE_EXPIRED_QUEUE", "passed on to {address}, as it had expired"},
    {dead_lettered, "passed on to {address}, as it was rejected", "rejected"},
    {dead_lettered, "passed on to {address}, as the queue was full", "length limit"},
    {dead_lettered, "parked{because}"},
});

// The events of a try, which may be repeated without end.
constexpr auto routine = std::to_array<std::string_view>(
    {"LEFT_THE_SERVER", "REJECTED", "TIMED_OUT", "REQUEUED", "RETRY_SCHEDULED", "CAME_DUE"});

std::string name_of(const json::value& event) {
  const std::string text = text_of(field(event, "text"));
  return text.substr(text.find('_') + 1);
}

std::string_view words_for(const json::value& event) {
  const std::string name = name_of(event);
  const std::string cause = text_of(field(event, "cause"));
  if (field(event, "address") == "UNDEFINED_EXPIRY_ADDRESS") {
    return "thrown away, as it had expired";
  }
  const auto* phrase = std::ranges::find_if(phrases, [&](const Phrase& each) {
    return each.event == name && (each.cause.empty() || each.cause == cause);
  });
  return phrase != phrases.end() ? phrase->words : "{name}{because}";  // from a newer broker
}

int64_t time_of(const json::value& event) {
  return number_of(field(event, "timestamp"));
}

std::string times(uint64_t count) {
  return count == 1 ? "once" : fmt::format("{} times", count);
}

std::string summary_of(std::span<const json::value* const> events) {
  std::map<std::string, uint64_t> counts;
  for (const json::value* event : events) {
    ++counts[name_of(*event)];
  }
  std::string outcomes;
  for (const auto& [name, words] : {std::pair("REJECTED", "rejected"),
                                    {"TIMED_OUT", "held too long"},
                                    {"REQUEUED", "put back"}}) {
    if (counts[name] != 0) {
      outcomes += fmt::format("{} {} {}", outcomes.empty() ? ":" : ",", words, times(counts[name]));
    }
  }
  const uint64_t tries = std::max(counts["LEFT_THE_SERVER"], counts["RETRY_SCHEDULED"]);
  return fmt::format("tried {} over {}{}", counted(tries, "more time"),
                     in_words(time_of(*events.back()) - time_of(*events.front())), outcomes);
}

// The bus's own user in a system's queue stands for the endpoint or connector that it calls.
std::string actor_in(const json::value& event) {
  const std::string user = text_of(field(event, "user"));
  const std::string queue = queue_of(event);
  if (user == "bus" && !queue.empty() && !queue.starts_with("route:") &&
      !queue.starts_with("amq.")) {
    return "its recipient";
  }
  return user.empty() ? "a client" : user;
}

// The words of each event that is folded: a summary for the first of a run, and none for the rest.
using Folds = std::map<const json::value*, std::string>;

void fold_run(const Events& run, Folds& folds) {
  if (run.size() <= longest_unfolded_run) {
    return;
  }
  const auto starts_try = [](const json::value* event) {
    return name_of(*event) == "LEFT_THE_SERVER";
  };
  const auto second = std::find_if(run.begin() + 2, run.begin() + events_in_a_try + 1, starts_try);
  const auto last = std::find_if(run.rbegin(), run.rbegin() + events_in_a_try, starts_try);
  const std::span middle(second, last.base() - 1);
  for (const json::value* event : middle) {
    folds[event] = event == middle.front() ? summary_of(middle) : "";
  }
}

Folds folds_of(std::span<const json::value* const> events) {
  Folds folds;
  std::map<std::string, Events> runs;  // by queue, since the tries of two queues interleave
  for (const json::value* event : events) {
    Events& run = runs[queue_of(*event) + text_of(field(*event, "part"))];
    if (std::ranges::count(routine, name_of(*event)) != 0) {
      run.push_back(event);
    } else {
      fold_run(std::exchange(run, {}), folds);
    }
  }
  for (const auto& [queue, run] : runs) {
    fold_run(run, folds);
  }
  return folds;
}

}  // namespace

std::vector<Step> steps_of(std::span<const json::value* const> events, bool fold,
                           bool name_queues) {
  const Folds folds = fold ? folds_of(events) : Folds();
  std::set<std::string> linked;  // queues
  for (const json::value* event : events) {
    if (field(*event, "hop") == "recipient-adapter") {
      linked.insert(queue_of(*event));
    }
  }
  std::vector<Step> steps;
  for (const json::value* event : events) {
    const auto folded = folds.find(event);
    std::string words = folded != folds.end() ? folded->second : deed_of(*event);
    if (words.empty()) {
      continue;
    }
    if (folded == folds.end() && name_of(*event) == "LEFT_THE_SERVER" &&
        linked.contains(queue_of(*event))) {
      words = "sent to the recipient's adapter";
    }
    if (field(*event, "hop") == "recipient-adapter" && !name_of(*event).ends_with("ADAPTER")) {
      words.insert(0, "at the adapter, ");
    }
    if (const std::string part = text_of(field(*event, "part")); !part.empty()) {
      words = fmt::format("part {} {}", part, words);
    }
    if (const std::string queue = queue_of(*event); name_queues && !queue.empty()) {
      words = fmt::format("In {}: {}", queue, words);
    }
    words[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(words[0])));
    steps.push_back({time_of(*event), std::move(words)});
  }
  return steps;
}

std::string deed_of(const json::value& event) {
  const std::string user = text_of(field(event, "user"));
  return fmt::format(fmt::runtime(words_for(event)), fmt::arg("name", name_of(event)),
                     fmt::arg("address", address_of(event)), fmt::arg("user", actor_in(event)),
                     fmt::arg("by", user.empty() ? "" : " by " + user),
                     fmt::arg("from", text_of(field(event, "from_node"))),
                     fmt::arg("to", text_of(field(event, "to_node"))),
                     fmt::arg("because", because(event)),
                     fmt::arg("attempt", number_of(field(event, "attempt"))),
                     fmt::arg("due", local_time(number_of(field(event, "due_at")))),
                     fmt::arg("cause", text_of(field(event, "cause"))),
                     fmt::arg("messages", counted(number_of(field(event, "count")), "message")),
                     fmt::arg("times", times(number_of(field(event, "count")))));
}

std::string because(const json::value& item) {
  const std::string cause = text_of(field(item, "cause"));
  const bool lacks_subject = cause.starts_with("rejected") || cause.starts_with("held");
  return cause.empty() ? "" : fmt::format(", because {}{}", lacks_subject ? "it was " : "", cause);
}

std::string queue_of(const json::value& item) {
  return text_of(field(item, "queue"));
}

std::string address_of(const json::value& item) {
  const std::string address = text_of(field(item, "address"));
  return address.ends_with('.') ? address.substr(0, address.size() - 1) : address;
}

std::string in_words(int64_t duration_ms) {
  constexpr int64_t minute_s = 60;
  constexpr int64_t hour_s = 60 * minute_s;
  constexpr int64_t day_s = 24 * hour_s;
  const int64_t seconds = duration_ms / 1000;
  if (seconds < 1) {
    return fmt::format("{} ms", std::max<int64_t>(duration_ms, 0));  // clocks can go back
  }
  if (seconds < minute_s) {
    return fmt::format("{}.{} s", seconds, duration_ms % 1000 / 100);
  }
  if (seconds < hour_s) {
    return fmt::format("{} min {} s", seconds / minute_s, seconds % minute_s);
  }
  if (seconds < day_s) {
    return fmt::format("{} h {} min", seconds / hour_s, seconds % hour_s / minute_s);
  }
  return fmt::format("{} {} h", counted(seconds / day_s, "day"), seconds % day_s / hour_s);
}

}  // namespace waybill::remote
