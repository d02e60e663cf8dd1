// One press of a button or one command, as a screen sees it. All that a screen knows or does goes
// through the API, as the person's own user. It may outlive its bot, and then does nothing. The
// engine's thread only.
#pragma once

#include <memory>

#include "operations/gateway.hpp"
#include "telegram/chart.hpp"
#include "telegram/screen.hpp"

namespace waybill::telegram {

class Bot;

// These take an answer of any shape: what is missing is null, empty or zero. Dots go deeper.
const json::value& part_of(const json::value& value, Bytes path);
std::string text_of(const json::value& value, Bytes path);
int64_t number_of(const json::value& value, Bytes path);
std::span<const json::value> list_of(const json::value& value, Bytes path = {});

// For `ok`, `warning` and `failed`, and what is like them.
Bytes mark_of(Bytes state);

struct Talk {
  using Then = std::function<void(const Talk&, const json::value& answer)>;

  // Empty if the action has none there. The first is 1.
  std::string argument(size_t number) const { return number < action.size() ? action[number] : ""; }
  int64_t number_argument(size_t number, int64_t fallback) const;

  template <typename... Values>
  std::string say(const Phrase& phrase, const Values&... values) const {
    return telegram::say(language, phrase, values...);
  }
  Button button(const Phrase& label, Action its) const { return {say(label), std::move(its)}; }
  // How far that time, in milliseconds since 1970, is from now.
  std::string span_to(int64_t time) const;

  // A refusal is shown instead, with `if_missing` for a 404.
  void call(operations::ApiRequest request, Then then, std::string if_missing = {}) const;
  // With a last row of buttons, which lead `back` and to the menu.
  void show(Screen screen, Action back = {}) const;
  void show_with_chart(Screen screen, Chart chart) const;
  // Asks, and does the deed only on a yes.
  void confirm(Screen question, const Phrase& yes, Action deed, Action back) const;
  // For the page of a list whose number is the action's argument at `place`.
  operations::ApiRequest page_of(std::string list, size_t place,
                                 decltype(operations::ApiRequest::query) query) const;
  // Buttons to the neighbours of such a page.
  std::vector<Button> pager(size_t place, int64_t page_count) const;

  std::weak_ptr<Bot> bot;
  int64_t person = 0;
  Language language = Language::en;
  Action action;
  Time now;
  std::string app_url;              // empty if the bot has no Mini App
  std::optional<int64_t> replaces;  // a message
};

inline constexpr size_t rows_a_page = 8;

// screens.cpp. An action that is not known shows the menu.
void show_screen(const Talk& talk);
// The bot's commands, each of which is a screen, for setMyCommands.
json::array describe_commands(Language language);

// status_screens.cpp
void show_status(const Talk& asked);
void show_tile(const Talk& asked);
void show_member(const Talk& asked);
void show_systems(const Talk& asked);

// alert_screens.cpp
void show_alerts(const Talk& asked);
void show_alerts_of_kind(const Talk& asked);
void add_silence(const Talk& asked);
void end_silence(const Talk& asked);

// message_screens.cpp
void show_journey(const Talk& talk);
void show_parked(const Talk& asked);
void ask_to_replay(const Talk& asked);
void replay(const Talk& asked);
void show_job(const Talk& talk);

// queue_screens.cpp
void show_queues(const Talk& asked);
void show_load(const Talk& asked);

}  // namespace waybill::telegram
