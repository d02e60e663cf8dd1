// From the tiles down to one system or node.
#include <ranges>

#include "base/quantities.hpp"
#include "telegram/talk.hpp"

namespace waybill::telegram {
namespace {

constexpr size_t groups_shown = 6;

Phrase tile_name(Bytes id) {
  static const std::map<Bytes, Phrase> names{
      {"shops", {"Shops", "Магазины"}},
      {"central", {"Central systems", "Центральные системы"}},
      {"brokers", {"Brokers", "Брокеры"}},
      {"storage", {"Storage", "Хранилище"}},
      {"parked", {"Parked messages", "Отложенные сообщения"}}};
  return names.contains(id) ? names.at(id) : Phrase{"Other", "Прочее"};
}

std::string marked(const json::value& judged, Bytes words) {
  return fmt::format("{} {}", mark_of(text_of(judged, "state")), words);
}

std::string with_description(const json::value& named, Bytes key = "name") {
  const std::string description = text_of(named, "description");
  return text_of(named, key) + (description.empty() ? "" : " · " + description);
}

void add_tile(const Talk& talk, Screen& screen, const json::value& tile) {
  const int64_t well = number_of(tile, "counts.ok");
  const int64_t all = well + number_of(tile, "counts.warning") + number_of(tile, "counts.failed");
  const std::string id = text_of(tile, "id");
  screen.add(fmt::format("{}: {}", marked(tile, bold(talk.say(tile_name(id)))),
                         id == "parked"
                             ? std::to_string(number_of(tile, "figures.parked"))
                             : talk.say({"{} of {} working", "в порядке {} из {}"}, well, all)));
  for (const json::value& problem : list_of(tile, "problems")) {
    const std::string code = text_of(problem, "code");
    screen.add(fmt::format("      {}: {}", operations::title_of(code).in(talk.language),
                           number_of(problem, "count")));
  }
}

void add_groups(Screen& screen, const json::value& tile) {
  const auto groups = list_of(tile, "groups");
  for (const json::value& group : groups | std::views::take(groups_shown)) {
    if (groups.size() > 1 && text_of(group, "state") != "ok" && !text_of(group, "name").empty()) {
      const int64_t ill = number_of(group, "counts.warning") + number_of(group, "counts.failed");
      screen.add_row({{marked(group, fmt::format("📁 {}: {}", with_description(group), ill)),
                       {"tile", text_of(tile, "id"), "1", text_of(group, "name")}}});
    }
  }
}

void add_problems(const Talk& talk, Screen& screen, const json::value& member) {
  for (const json::value& problem : list_of(member, "problems")) {
    const std::string code = text_of(problem, "code");
    std::string line = marked(problem, operations::title_of(code).in(talk.language));
    if (const int64_t since = number_of(problem, "since"); since > 0) {
      line += talk.say({", for {}", ", уже {}"}, talk.span_to(since));
    }
    screen.add(std::move(line));
    for (const std::string& more : {text_of(problem, "queue"), text_of(problem, "subject"),
                                    operations::details_of(problem.as_object(), talk.language)}) {
      if (!more.empty()) {
        screen.add(verbatim(more));
      }
    }
  }
}

void add_system(const Talk& talk, Screen& screen, const json::value& member) {
  constexpr auto parts =
      std::to_array<std::pair<Bytes, Phrase>>({{"link", {"Link", "Связь"}},
                                               {"adapter", {"Adapter", "Адаптер"}},
                                               {"publication", {"Publication", "Публикация"}},
                                               {"system", {"System", "Система"}}});
  std::string chain;
  for (const auto& [key, name] : parts) {
    if (const std::string state = text_of(part_of(member, "parts"), key); state != "none") {
      chain += fmt::format("{} {}  ", mark_of(state), talk.say(name));
    }
  }
  screen.add(std::move(chain));
  const int64_t parked = number_of(member, "figures.parked");
  screen.add(talk.say({"Waiting: {}. Parked: {}.", "Ожидают: {}. Отложено: {}."},
                      number_of(member, "figures.waiting"), parked));
  if (part_of(member, "paused") == true) {
    screen.add(talk.say({"⏸ It is paused.", "⏸ Доставка приостановлена."}));
  }
  const std::string name = text_of(member, "name");
  screen.add_row({talk.button({"Load", "Нагрузка"}, {"load", "/", name})});
  if (parked > 0) {
    screen.rows.back().push_back(talk.button({"Replay…", "Повторить…"}, {"replay", "/", name}));
  }
  screen.add_row({talk.button({"Restart connectors…", "Перезапустить коннекторы…"},
                              {"restart", "connectors", name})});
  if (text_of(member, "parts.adapter") != "none") {
    screen.add_row({talk.button({"Restart the adapter…", "Перезапустить адаптер…"},
                                {"restart", "adapter", name})});
  }
}

void add_figures(const Talk& talk, Screen& screen, Bytes tile, const json::value& member) {
  const auto size = [&](Bytes key) {
    return format_size(number_of(part_of(member, "figures"), key));
  };
  if (tile == "shops" || tile == "central") {
    add_system(talk, screen, member);
  } else if (tile == "brokers") {
    const Duration uptime(number_of(member, "figures.uptime"));
    screen.add(talk.say(
        {"Up for {}. Connections: {}. Memory: {}.", "Работает {}. Соединений: {}. Память: {}."},
        operations::span_in_words(uptime, talk.language), number_of(member, "figures.connections"),
        size("memory")));
    screen.add_row({talk.button({"Restart the node…", "Перезапустить узел…"},
                                {"restart", "node", text_of(member, "name")})});
  } else if (number_of(member, "figures.total") > 0) {
    screen.add(talk.say({"Disk: {} of {} free.", "Диск: свободно {} из {}."}, size("free"),
                        size("total")));
  }
}

}  // namespace

void show_status(const Talk& asked) {
  asked.call({{"status"}, {{"members", "0"}}}, [](const Talk& talk, const json::value& status) {
    Screen screen;
    for (const json::value& tile : list_of(status, "tiles")) {
      add_tile(talk, screen, tile);
      const std::string id = text_of(tile, "id");
      screen.add_row({{marked(tile, talk.say(tile_name(id))),
                       id == "parked" ? Action{"parked"} : Action{"tile", id}}});
    }
    screen.add_row({talk.button({"↻ Refresh", "↻ Обновить"}, {"status"})});
    talk.show(std::move(screen));
  });
}

// TILE PAGE GROUP
void show_tile(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& status) {
    const std::string group = talk.argument(3);
    const size_t first = (talk.number_argument(2, 1) - 1) * rows_a_page;
    Screen screen;
    size_t count = 0;
    for (const json::value& tile : list_of(status, "tiles")) {
      add_tile(talk, screen, tile);
      if (!group.empty()) {
        screen.add("📁 " + verbatim(group));
      } else if (first == 0) {
        add_groups(screen, tile);
      }
      for (const json::value& member : list_of(tile, "members")) {
        const bool is_in =
            group.empty() || std::ranges::count(list_of(member, "groups"), json::value(group)) > 0;
        if (is_in && count++ / rows_a_page == first / rows_a_page) {
          screen.add_row(
              {{marked(member, with_description(member)), {"member", text_of(member, "name")}}});
        }
      }
    }
    screen.add_row(talk.pager(2, static_cast<int64_t>((count + rows_a_page - 1) / rows_a_page)));
    talk.show(std::move(screen),
              group.empty() ? Action{"status"} : Action{"tile", talk.argument(1)});
  };
  asked.call({{"status"}, {{"tiles", asked.argument(1)}}}, show);
}

// NAME. A node is a member of two tiles.
void show_member(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& status) {
    Screen screen;
    Action back;
    for (const json::value& tile : list_of(status, "tiles")) {
      for (const json::value& member : list_of(tile, "members")) {
        if (back.empty()) {
          screen.add(marked(member, verbatim(with_description(member))));
          back = {"tile", text_of(tile, "id")};
        }
        add_problems(talk, screen, member);
        add_figures(talk, screen, text_of(tile, "id"), member);
      }
    }
    if (back.empty()) {
      screen.add(talk.say({"{} is no system or node.", "{} — не система и не узел."},
                          verbatim(talk.argument(1))));
    }
    screen.add_row({talk.button({"↻ Refresh", "↻ Обновить"}, talk.action),
                    talk.button({"🔕 8 h", "🔕 8 ч"}, {"mute", "8h", "", talk.argument(1)})});
    talk.show(std::move(screen), std::move(back));
  };
  asked.call(
      {{"status"}, {{"tiles", "shops,central,brokers,storage"}, {"member", asked.argument(1)}}},
      show);
}

// TEXT PAGE
void show_systems(const Talk& asked) {
  const auto show = [](const Talk& talk, const json::value& page) {
    Screen screen{{talk.say({"Systems found: {}. To search, send /system TEXT.",
                             "Найдено систем: {}. Для поиска отправьте /system ТЕКСТ."},
                            number_of(page, "filtered_count"))}};
    for (const json::value& system : list_of(page, "items")) {
      screen.add_row(
          {{with_description(system, "address"), {"member", text_of(system, "address")}}});
    }
    screen.add_row(talk.pager(2, number_of(page, "page_count")));
    talk.show(std::move(screen));
  };
  asked.call(asked.page_of("systems", 2,
                           {{"name", asked.argument(1)}, {"columns", "address,description"}}),
             show);
}

}  // namespace waybill::telegram
