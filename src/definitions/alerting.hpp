// When alerts fire, where they go, and the Telegram bots. The engine's thread only.
#pragma once

#include "definitions/alert_kinds.hpp"
#include "definitions/kind.hpp"
#include "definitions/server.hpp"

namespace waybill::definitions {

const Kind& alert_rules();
const Kind& alert_receivers();
const Kind& telegram_bots();

// Of each kind that has times, and that no rule has turned off.
std::map<Bytes, AlertTimes> alert_times(engine::Engine& engine);

// Nothing for any text but "en" and "ru".
std::optional<Language> language_named(Bytes name);
// One of those two, or the fallback.
std::string read_language(Form& form, Bytes fallback);
// An address that paths are added to, with no slash at its end. The fallback may be empty.
std::string read_base_url(Form& form, Bytes key, Bytes fallback);

struct TelegramBot {
  struct User {
    int64_t id = 0;    // Telegram's
    std::string user;  // whose rights it has
    std::optional<Language> language;

    bool operator==(const User&) const = default;
  };

  // Null for a stranger.
  const User* find_user(int64_t id) const;

  std::string name;
  std::string token;  // with none, it is off
  std::string api_url;
  std::string proxy;
  std::string console_url;
  std::vector<User> users;

  bool operator==(const TelegramBot&) const = default;
};

std::vector<TelegramBot> all_telegram_bots(engine::Engine& engine);

}  // namespace waybill::definitions
