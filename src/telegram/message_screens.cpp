// Where a message is, and the replay of parked ones. No body or header is ever shown.
#include <ranges>

#include "telegram/talk.hpp"

namespace waybill::telegram {
namespace {

constexpr size_t recipients_shown = 10;
constexpr size_t replay_buttons_shown = 3;

std::string state_in_words(const Talk& talk, const json::value& owner) {
  static const std::map<Bytes, Phrase> states{
      {"waiting", {"Waiting", "Ожидает"}},
      {"in-flight", {"On its way", "В пути"}},
      {"retrying", {"Waiting for another attempt", "Ждёт повторной попытки"}},
      {"parked", {"Parked", "Отложено"}},
      {"delivered", {"Delivered", "Доставлено"}},
      {"expired", {"Expired", "Срок истёк"}},
      {"dropped", {"Dropped", "Отброшено"}}};
  const std::string state = text_of(owner, "state");
  return fmt::format("{} {}", mark_of(state),
                     states.contains(state) ? bold(talk.say(states.at(state))) : verbatim(state));
}

void add_recipient(const Talk& talk, Screen& screen, const json::value& recipient) {
  std::string line =
      fmt::format("{}: {}", state_in_words(talk, recipient), verbatim(text_of(recipient, "queue")));
  if (text_of(recipient, "place") == "adapter") {
    line += talk.say({", at its adapter", ", в адаптере"});
  }
  if (const int64_t since = number_of(recipient, "since"); since > 0) {
    line += talk.say({", {} ago", ", {} назад"}, talk.span_to(since));
  }
  if (const int64_t due = number_of(recipient, "due_at"); Time(Duration(due)) > talk.now) {
    line += talk.say({", next in {}", ", следующая через {}"}, talk.span_to(due));
  }
  screen.add(std::move(line));
  if (const std::string cause = text_of(recipient, "cause"); !cause.empty()) {
    screen.add(verbatim(cause));
  }
}

void describe_journey(const Talk& talk, const json::value& journey) {
  const std::string id = text_of(journey, "id");
  Screen screen{
      {fmt::format("{}: {}", state_in_words(talk, journey), verbatim(talk.argument(1))),
       talk.say({"From {}, {} ago", "От {}, {} назад"}, verbatim(text_of(journey, "source")),
                talk.span_to(number_of(journey, "arrived_at"))),
       ""}};
  // Of 500 shops, the few that do not have it matter.
  std::vector<const json::value*> recipients;
  for (const json::value& one : list_of(journey, "recipients")) {
    recipients.push_back(&one);
  }
  std::ranges::stable_sort(recipients, {}, [](const json::value* one) {
    const std::string state = text_of(*one, "state");
    return std::pair(state == "delivered", state != "parked");
  });
  for (const json::value* one : recipients | std::views::take(recipients_shown)) {
    add_recipient(talk, screen, *one);
    if (text_of(*one, "state") == "parked" && !id.empty() &&
        screen.rows.size() < replay_buttons_shown) {
      const std::string queue = text_of(*one, "queue");
      screen.add_row({{talk.say({"Replay to {}…", "Повторить для {}…"}, queue),
                       {"replay", text_of(journey, "vhost"), queue, "id", id}}});
    }
  }
  if (recipients.size() > recipients_shown) {
    screen.add(talk.say({"and {} more", "и ещё {}"}, recipients.size() - recipients_shown));
  }
  if (const size_t others = list_of(journey, "others").size(); others > 0) {
    screen.add(talk.say(
        {"Earlier messages with this id: {}", "Более ранних сообщений с этим идентификатором: {}"},
        others));
  }
  screen.add_row({talk.button({"↻ Refresh", "↻ Обновить"}, talk.action)});
  talk.show(std::move(screen));
}

// For the arguments VHOST QUEUE FILTER VALUE, of which the last two may be missing.
operations::ApiRequest job_request(const Talk& talk, Bytes deed) {
  json::object job{{"action", deed}, {"state", "parked"}};
  if (!talk.argument(3).empty()) {
    job["filter"].emplace_object()[talk.argument(3)] = talk.argument(4);
  }
  return {.path = {"queues", talk.argument(1), talk.argument(2), "jobs"},
          .method = "POST",
          .body = std::move(job)};
}

void await_job(const Talk& talk, const json::value& id, Talk::Then then) {
  const std::string text = id.is_string() ? std::string(id.get_string()) : serialize_json(id);
  talk.call({{"jobs", text}, {{"wait", "5"}}}, std::move(then));
}

void describe_job(const Talk& talk, const json::value& job) {
  const std::string status = text_of(job, "status");
  Screen screen{{talk.say(
      status == "running" ? Phrase{"⏳ Replayed so far to {}: {}", "⏳ Пока повторено для {}: {}"}
                          : Phrase{"✅ Replayed to {}: {}", "✅ Повторено для {}: {}"},
      verbatim(text_of(job, "queue")), number_of(job, "processed"))}};
  if (const int64_t outdated = number_of(job, "outdated"); outdated > 0) {
    screen.add(talk.say({"Left parked, since newer versions have come: {}",
                         "Осталось отложенными, так как пришли новые версии: {}"},
                        outdated));
  }
  for (const std::string& trouble : {text_of(job, "error"), text_of(job, "waits_because")}) {
    if (!trouble.empty()) {
      screen.add("⚠️ " + verbatim(trouble));
    }
  }
  if (status == "running") {
    screen.add_row(
        {talk.button({"↻ Refresh", "↻ Обновить"}, {"job", std::to_string(number_of(job, "id"))})});
  }
  talk.show(std::move(screen), {"parked"});
}

void confirm_replay(const Talk& talk, const json::value& count) {
  const bool is_counted = text_of(count, "status") == "done";
  if (is_counted && number_of(count, "processed") == 0) {
    talk.show({{talk.say({"That is no longer parked.", "Это уже не отложено."})}}, {"parked"});
    return;
  }
  Screen question{{talk.say({"Replay parked messages to {}? There are {}{}.",
                             "Повторить отложенные сообщения для {}? Их {}{}."},
                            verbatim(talk.argument(2)), is_counted ? "" : "≥ ",
                            number_of(count, "processed"))}};
  if (!talk.argument(3).empty()) {
    question.add(verbatim(talk.argument(4)));
  }
  Action deed = talk.action;
  deed.front() = "do-replay";
  talk.confirm(std::move(question), {"Yes, replay", "Да, повторить"}, std::move(deed), {"parked"});
}

}  // namespace

// ID
void show_journey(const Talk& talk) {
  const std::string id = talk.argument(1);
  if (id.empty()) {
    talk.show({{talk.say({"Send the message's id.", "Отправьте идентификатор сообщения."})}});
    return;
  }
  talk.call({{"journeys", id}}, describe_journey,
            talk.say({"No message that you may see has the id {}.",
                      "Среди доступных вам сообщений нет идентификатора {}."},
                     verbatim(id)));
}

// PAGE
void show_parked(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& page) {
    const auto groups = list_of(page, "items");
    Screen screen{{groups.empty() ? talk.say({"🟢 Nothing is parked", "🟢 Ничего не отложено"})
                                  : bold(talk.say({"Parked messages", "Отложенные сообщения"}))}};
    for (const json::value& group : groups) {
      const std::string queue = text_of(group, "queue");
      const std::string cause = text_of(group, "cause");
      const size_t number = screen.rows.size() + 1;
      screen.add(fmt::format("{}. {}: {}\n{}", number, verbatim(queue), number_of(group, "count"),
                             verbatim(cause)));
      screen.add_row({{talk.say({"{}. Replay to {}…", "{}. Повторить для {}…"}, number, queue),
                       {"replay", text_of(group, "vhost"), queue, "cause", cause}}});
    }
    screen.add_row(talk.pager(1, number_of(page, "page_count")));
    talk.show(std::move(screen));
  };
  asked.call(asked.page_of("parked", 1, {{"sort", "count"}, {"sort_reverse", "true"}}), show);
}

void ask_to_replay(const Talk& asked) {
  asked.call(job_request(asked, "count"), [](const Talk& talk, const json::value& job) {
    await_job(talk, part_of(job, "id"), confirm_replay);
  });
}

void replay(const Talk& asked) {
  asked.call(job_request(asked, "replay"), [](const Talk& talk, const json::value& job) {
    await_job(talk, part_of(job, "id"), describe_job);
  });
}

// ID
void show_job(const Talk& talk) {
  await_job(talk, json::value(talk.argument(1)), describe_job);
}

}  // namespace waybill::telegram
