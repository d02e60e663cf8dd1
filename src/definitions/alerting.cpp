// The rules of alerts, and their receivers. A receiver's secrets are kept as an endpoint's are.
#include "definitions/alerting.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/shelved_kind.hpp"
#include "net/url.hpp"

namespace waybill::definitions {
namespace {

constexpr size_t most_receivers = 50;
constexpr size_t most_alert_addresses = 20;

// Unlike other spans, it may be zero.
void read_alert_time(Form& form, Bytes key, Item& item) {
  if (form.has(key)) {
    item[key] = form.text(key);
    const auto span = parse_duration(text_at(item, key));
    form.check(key, span);
    if (span && *span > 24h) {
      form.complain(key, "must be at most 24h");
    }
  }
}

class AlertRules : public ShelvedKind {
 public:
  AlertRules() : ShelvedKind("alert_rules", "kind") {}

  Item read(Form& form) const override {
    Item item{{"kind", form.name("kind")}, {"enabled", form.flag("enabled", true)}};
    form.check("kind", check_alert_kind(text_at(item, "kind")));
    if (!alert_kind(text_at(item, "kind")).times) {
      form.complain("kind", "has no times to set; silence it, or list it in a receiver's 'except'");
    }
    read_alert_time(form, "after", item);
    read_alert_time(form, "calm", item);
    return item;
  }
};

Result<> check_mail_address(Bytes text) {
  if (!text.contains('@') || text.contains(',') || escape_controls(text) != text) {
    return fail(Errc::malformed, "one address is expected, such as duty@shop.example");
  }
  return {};
}

Item read_alert_mail(Form& form) {
  Item mail = read_server_keys(form, smtp_scheme);
  mail["starttls"] = form.flag("starttls", true);
  mail["from"] = form.name("from");
  form.check("from", check_mail_address(text_at(mail, "from")));
  const json::array to = read_list(form, "to", check_mail_address);
  if (to.empty() || to.size() > most_alert_addresses) {
    form.complain("to", fmt::format("must have from 1 to {} addresses", most_alert_addresses));
  }
  mail["to"] = to;
  return mail;
}

Result<> check_chat(Bytes text) {
  if (parse_number<int64_t>(text).value_or(0) == 0) {
    return fail(Errc::malformed, "a chat's id is a number, such as -1001234567890");
  }
  return {};
}

Item read_alert_chats(Form& form) {
  Item telegram{{"bot", form.name("bot")}, {"chats", read_list(form, "chats", check_chat)}};
  if (telegram.at("chats").as_array().size() > most_alert_addresses) {
    form.complain("chats", fmt::format("may have {} chats", most_alert_addresses));
  }
  return telegram;
}

void read_way(Form& form, Item& item) {
  using Way = std::pair<Bytes, Item (*)(Form&)>;
  size_t ways = 0;
  for (const auto& [key, read] : {Way{"telegram", read_alert_chats}, Way{"mail", read_alert_mail},
                                  Way{"webhook", read_endpoint_keys}}) {
    read_within(form, key, read, item);
    if (form.has(key) && ++ways > 1) {
      form.complain(key, "is a second way; make a receiver for each");
    }
  }
  if (ways == 0) {
    form.complain("telegram", "or 'mail' or 'webhook' is needed");
  }
}

class AlertReceivers : public ShelvedKind {
 public:
  AlertReceivers() : ShelvedKind("alert_receivers", "name") {}

  Item read(Form& form) const override {
    Item item{
        {"name", form.name("name")},
        {"severity", form.text("severity", "warning")},
        {"kinds", read_list(form, "kinds", check_alert_kind)},
        {"except", read_list(form, "except", check_alert_kind)},
        {"systems", read_list(form, "systems", check_systems_pattern)},
        {"wait", read_span(form, "wait", "15s", 1h)},
        {"language", read_language(form, "en")},
        {"console_url", read_base_url(form, spelling(form, "console-url", "console_url"), "")}};
    form.check("name", check_plain_name(text_at(item, "name")));
    if (item["severity"] != "warning" && item["severity"] != "critical") {
      form.complain("severity", "must be warning or critical");
    }
    read_way(form, item);
    return item;
  }

  std::vector<Reference> needs(const Item& item) const override {
    if (const json::value* telegram = item.if_contains("telegram")) {
      return {{&telegram_bots(), {{"name", telegram->at("bot")}}, "telegram"}};
    }
    return {};
  }

  Result<> check(const Check& check, Item& item) const override {
    if (check.current == nullptr &&
        check.engine.shelf().all(name()).size() + check.added > most_receivers) {
      return fail(Errc::precondition_failed, "there may be {} receivers", most_receivers);
    }
    for (const Bytes key : {"mail", "webhook"}) {
      WAYBILL_TRY(complete_endpoint_at(key, item, check.current));
    }
    return {};
  }

  void hide_secrets(Item& item) const override {
    for (const Bytes key : {"mail", "webhook"}) {
      if (json::value* way = item.if_contains(key)) {
        hide_endpoint_secrets(way->as_object());
      }
    }
  }
};

}  // namespace

const Kind& alert_rules() {
  static const AlertRules kind;
  return kind;
}

const Kind& alert_receivers() {
  static const AlertReceivers kind;
  return kind;
}

std::map<Bytes, AlertTimes> alert_times(engine::Engine& engine) {
  std::map<Bytes, AlertTimes> all;
  for (const AlertKind& kind : alert_kinds()) {
    if (kind.times) {
      all[kind.name] = *kind.times;
    }
  }
  alert_rules().list(engine, nullptr, [&](const Item& rule) {
    const auto found = all.find(text_at(rule, "kind"));
    if (found == all.end()) {
      return;
    }
    const auto span_at = [&](Bytes key, Duration usual) {
      return rule.contains(key) ? parse_duration(text_at(rule, key)).value() : usual;
    };
    found->second = {span_at("after", found->second.after), span_at("calm", found->second.calm)};
    if (rule.at("enabled") == false) {
      all.erase(found);
    }
  });
  return all;
}

std::optional<Language> language_named(Bytes name) {
  if (name != "en" && name != "ru") {
    return std::nullopt;
  }
  return name == "ru" ? Language::ru : Language::en;
}

std::string read_language(Form& form, Bytes fallback) {
  std::string name = form.text("language", fallback);
  if (name != fallback && !language_named(name)) {
    form.complain("language", "must be en or ru");
  }
  return name;
}

std::string read_base_url(Form& form, Bytes key, Bytes fallback) {
  std::string url = form.name(key, fallback);
  if (!url.empty()) {
    form.check(key, net::check_base_url(url));
  }
  url.erase(url.find_last_not_of('/') + 1);
  return url;
}

}  // namespace waybill::definitions
