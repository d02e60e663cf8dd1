// Telegram bots, and who may use each. A token never follows a changed address, or whoever may edit
// a bot could have it sent to them.
#include <set>

#include "base/text.hpp"
#include "definitions/alerting.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/shelved_kind.hpp"
#include "net/proxy_choice.hpp"

namespace waybill::definitions {
namespace {

constexpr size_t most_bot_users = 100;
constexpr size_t most_bots = 10;

// It goes into a path as it is.
bool is_bot_token(Bytes token) {
  const size_t colon = token.find(':');
  return colon != Bytes::npos && parse_number<uint64_t>(token.substr(0, colon)) &&
         colon + 1 < token.size() &&
         std::ranges::all_of(token.substr(colon + 1), [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
         });
}

Result<Item> read_bot_user(const json::value& value, std::set<int64_t>& ids) {
  Form form(value);
  const int64_t id = form.integer("id");
  if (id <= 0) {
    form.complain("id", "must be a Telegram user's id, which is a number above 0");
  } else if (!ids.insert(id).second) {
    form.complain("id", "is listed twice");
  }
  Item user{{"id", id}, {"user", form.name("user")}, {"language", read_language(form, "")}};
  WAYBILL_TRY(form.finish(true));
  return user;
}

json::array read_bot_users(Form& form) {
  json::array users;
  std::set<int64_t> ids;
  if (const json::value* given = form.find("users")) {
    for (const json::value& one : one_or_many(*given)) {
      auto user = read_bot_user(one, ids);
      if (!user) {
        take_within(form, "users", fault_in_list(*given, users.size(), user.error()));
        break;
      }
      users.push_back(std::move(*user));
    }
  }
  if (users.size() > most_bot_users) {
    form.complain("users", fmt::format("may list {} people", most_bot_users));
  }
  return users;
}

class TelegramBots : public ShelvedKind {
 public:
  TelegramBots() : ShelvedKind("telegram_bots", "name") {}

  Item read(Form& form) const override {
    const Bytes console_key = spelling(form, "console-url", "console_url");
    Item item{{"name", form.name("name")},
              {"token", form.name("token", "")},
              {"api_url", read_base_url(form, spelling(form, "api-url", "api_url"),
                                        "https://api.telegram.org")},
              {"proxy", form.name("proxy", "")},
              {"console_url", read_base_url(form, console_key, "")},
              {"users", read_bot_users(form)}};
    form.check("name", check_plain_name(text_at(item, "name")));
    if (!form.has("token")) {
      item["token"] = nullptr;
    } else if (const Bytes token = text_at(item, "token");
               !token.empty() && token != hidden_secret && !is_bot_token(token)) {
      form.complain("token", "must be as BotFather gives it: digits, a colon, and then letters");
    }
    if (const Bytes proxy = text_at(item, "proxy"); !proxy.empty() && proxy != hidden_secret) {
      form.check("proxy", net::ProxyChoice::of(proxy));
    }
    if (const Bytes url = text_at(item, "console_url");
        !url.empty() && !url.starts_with("https://")) {
      form.complain(console_key, "must start with https://, as Telegram opens no other");
    }
    return item;
  }

  std::vector<Reference> needs(const Item& item) const override {
    std::vector<Reference> needed;
    for (const json::value& one : item.at("users").as_array()) {
      needed.push_back({&users(), {{"name", one.at("user")}}, "users"});
    }
    return needed;
  }

  // A hidden secret with no bot before it comes from an export, which must import all the same.
  Result<> check(const Check& check, Item& item) const override {
    const Item* before = check.current;
    if (before == nullptr && check.engine.shelf().all(name()).size() + check.added > most_bots) {
      return fail(Errc::precondition_failed, "there may be {} bots", most_bots);
    }
    if (item["proxy"] == hidden_secret) {
      item["proxy"] = before != nullptr ? text_at(*before, "proxy") : "";
    }
    json::value& token = item.at("token");
    if (token.is_string() && token != hidden_secret) {
      return {};
    }
    if (before == nullptr && token.is_null()) {
      return fault_at("token", {Errc::malformed, "'token' is missing"});
    }
    if (before != nullptr && before->at("api_url") != item.at("api_url")) {
      return fault_at("token", {Errc::malformed,
                                "'token' must be given, since it is kept only for the same URL"});
    }
    token = before != nullptr ? text_at(*before, "token") : "";
    return {};
  }

  void hide_secrets(Item& item) const override {
    if (item["token"] != "") {
      item["token"] = hidden_secret;
    }
    if (text_at(item, "proxy").contains('@')) {
      item["proxy"] = hidden_secret;
    }
  }
};

}  // namespace

const Kind& telegram_bots() {
  static const TelegramBots kind;
  return kind;
}

const TelegramBot::User* TelegramBot::find_user(int64_t id) const {
  const auto found = std::ranges::find(users, id, &User::id);
  return found != users.end() ? &*found : nullptr;
}

std::vector<TelegramBot> all_telegram_bots(engine::Engine& engine) {
  std::vector<TelegramBot> bots;
  telegram_bots().list(engine, nullptr, [&](const Item& item) {
    const auto text = [&](Bytes key) { return std::string(text_at(item, key)); };
    bots.push_back(
        {text("name"), text("token"), text("api_url"), text("proxy"), text("console_url")});
    for (const json::value& one : item.at("users").as_array()) {
      bots.back().users.push_back({one.at("id").to_number<int64_t>(),
                                   std::string(text_at(one.as_object(), "user")),
                                   language_named(text_at(one.as_object(), "language"))});
    }
  });
  return bots;
}

}  // namespace waybill::definitions
