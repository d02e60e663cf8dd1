// The table of screens, the menu, and restarts.
#include "telegram/talk.hpp"

namespace waybill::telegram {
namespace {

void show_menu(const Talk& given) {
  Talk talk = given;
  talk.action = {"menu"};
  Screen screen{{bold("Waybill"),
                 talk.say({"Send a message's id to see where it is.",
                           "Отправьте идентификатор сообщения, чтобы узнать, где оно."}),
                 talk.say({"/system and /queue search by a part of the name.",
                           "/system и /queue ищут по части имени."})}};
  screen.add_row({talk.button({"Status", "Состояние"}, {"status"}),
                  talk.button({"Alerts", "Оповещения"}, {"alerts"})});
  screen.add_row({talk.button({"Queues", "Очереди"}, {"queue"}),
                  talk.button({"Parked", "Отложенные"}, {"parked"})});
  screen.add_row({talk.button({"Restart…", "Перезапуск…"}, {"restart"})});
  if (!talk.app_url.empty()) {
    screen.rows.back().push_back(
        {.label = talk.say({"Console", "Консоль"}), .app_url = talk.app_url});
  }
  talk.show(std::move(screen));
}

void show_restarts(const Talk& talk) {
  Screen screen{{talk.say({"Choose what to restart. /system finds a system by its name.",
                           "Выберите, что перезапустить. /system найдёт систему по имени."})}};
  screen.add_row({talk.button({"An adapter or connectors", "Адаптер или коннекторы"}, {"system"})});
  screen.add_row({talk.button({"A node", "Узел"}, {"tile", "brokers"})});
  talk.show(std::move(screen));
}

struct Restart {
  Bytes what;
  Bytes list;  // in the API
  Bytes order;
  Phrase question;
};

constexpr auto restarts = std::to_array<Restart>(
    {{"adapter",
      "adapters",
      "restart",
      {"Restart the adapter of {}? Its messages wait meanwhile.",
       "Перезапустить адаптер {}? Его сообщения в это время подождут."}},
     {"connectors",
      "systems",
      "restart-connectors",
      {"Restart the connectors of {}? They connect anew, and try at once.",
       "Перезапустить коннекторы {}? Они подключатся заново и сразу повторят попытку."}},
     {"node",
      "nodes",
      "restart",
      {"Restart the node {}? Its clients are disconnected, and the bot may be silent meanwhile.",
       "Перезапустить узел {}? Его клиенты отключатся, а бот может ненадолго замолчать."}}});

// WHAT NAME
void ask_to_restart(const Talk& talk) {
  const auto* found = std::ranges::find(restarts, talk.argument(1), &Restart::what);
  if (found == restarts.end()) {
    show_restarts(talk);
    return;
  }
  const std::string name = talk.argument(2);
  talk.confirm({{talk.say(found->question, verbatim(name))}}, {"Yes, restart", "Да, перезапустить"},
               {"do-restart", std::string(found->list), name, std::string(found->order)},
               {"member", name});
}

// The three segments of its path.
void restart(const Talk& asked) {
  asked.call({.path = {asked.argument(1), asked.argument(2), asked.argument(3)}, .method = "POST"},
             [](const Talk& talk, const json::value& /*answer*/) {
               talk.show({{talk.say({"✅ Restarting: {}", "✅ Перезапускается: {}"},
                                    verbatim(talk.argument(2)))}},
                         {"member", talk.argument(2)});
             });
}

struct Entry {
  Bytes name;
  void (*show)(const Talk&);
  Phrase command;  // empty unless it is one
};

constexpr auto screens = std::to_array<Entry>({
    {"menu", show_menu, {"The menu", "Меню"}},
    {"status", show_status, {"What is well, and what is not", "Что работает, а что нет"}},
    {"alerts", show_alerts, {"Open alerts and silences", "Открытые оповещения и тишина"}},
    {"find", show_journey, {"Where a message is, by its id", "Где сообщение, по идентификатору"}},
    {"system", show_systems, {"Find a shop or a system", "Найти магазин или систему"}},
    {"queue", show_queues, {"A queue's load", "Нагрузка очереди"}},
    {"parked", show_parked, {"Replay parked messages", "Повторить отложенные сообщения"}},
    {"restart", ask_to_restart, {"Restart something", "Перезапустить что-нибудь"}},
    {"tile", show_tile},
    {"member", show_member},
    {"kind", show_alerts_of_kind},
    {"mute", add_silence},
    {"unmute", end_silence},
    {"load", show_load},
    {"replay", ask_to_replay},
    {"job", show_job},
    {"do-replay", replay},
    {"do-restart", restart},
});

}  // namespace

void show_screen(const Talk& talk) {
  const auto* found = std::ranges::find(screens, talk.action.front(), &Entry::name);
  (found != screens.end() ? found->show : show_menu)(talk);
}

json::array describe_commands(Language language) {
  json::array commands;
  for (const Entry& entry : screens) {
    if (!entry.command.en.empty()) {
      commands.push_back({{"command", entry.name}, {"description", entry.command.in(language)}});
    }
  }
  return commands;
}

}  // namespace waybill::telegram
