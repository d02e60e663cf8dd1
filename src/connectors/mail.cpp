// A recipient that sends each message as a letter.
#include "base/encodings.hpp"
#include "bus/envelope_check.hpp"
#include "connectors/kind.hpp"
#include "connectors/smtp_client.hpp"
#include "connectors/templates.hpp"
#include "connectors/verdicts.hpp"
#include "transform/charset.hpp"

namespace waybill::connectors {
namespace {

// What every server must take (RFC 5321).
constexpr size_t most_recipients = 100;

// It is split before it is filled in, so a field stays within the name or the one address.
Result<Mailbox> mailbox_of(Bytes pattern, const std::function<std::string(Bytes)>& value) {
  const Mailbox parts = Mailbox::split(pattern);
  const auto name = fill_in(parts.name, value);
  WAYBILL_TRY(name);
  std::optional<std::string> lacking;
  const auto address = fill_in(parts.address, [&](Bytes field_name) {
    std::string text = value(field_name);
    if (text.empty()) {
      lacking = field_name;
    }
    return text;
  });
  WAYBILL_TRY(address);
  if (lacking) {
    return fail(Errc::malformed, "the address '{}' needs the field '{}', which the message lacks",
                parts.address, *lacking);
  }
  return Mailbox::make(*name, *address);
}

Result<> check_recipient(Bytes pattern) {
  const bool has_at = Mailbox::split(pattern).address.contains('@');
  WAYBILL_TRY(mailbox_of(pattern, [&](Bytes /*name*/) { return has_at ? "a" : "a@a"; }));
  return {};
}

Result<Mailbox> sender_in(const json::object& settings) {
  const Mailbox parts = Mailbox::split(text_at(settings, "from"));
  return Mailbox::make(parts.name, parts.address);
}

json::object read_mail_recipient(Form& form) {
  json::object settings = definitions::read_server_keys(form, smtp_scheme);
  definitions::read_pace(form, settings);
  settings["starttls"] = form.flag("starttls", true);
  settings["from"] = form.text("from");
  form.check("from", sender_in(settings));
  const json::array to = definitions::read_list(form, "to", check_recipient);
  if (to.empty() || to.size() > most_recipients) {
    form.complain("to", fmt::format("must have from 1 to {} addresses", most_recipients));
  }
  settings["to"] = to;
  settings["subject"] = read_template(form, "subject", "{data-type} {data-action}");
  settings["attachment"] = read_template(form, "attachment", "");
  settings["text"] = read_template(form, "text", "");
  if (settings.at("text") != "" && settings.at("attachment") == "") {
    form.complain("text", "needs an 'attachment', or else the body is the text");
  }
  return settings;
}

// The client looks at the address that it has reached. This tells the operator sooner.
Result<> check_mail_allowed(const json::object& settings, const Settings& /*local*/) {
  const definitions::Server server = definitions::server_of(settings, smtp_scheme);
  if (server.user.empty() || server.is_secure || settings.at("starttls") == true ||
      server.host == "localhost" || net::is_loopback(server.host).value_or(false)) {
    return {};
  }
  return fault_at("starttls", {Errc::malformed,
                               "'starttls' must be true, since a password is not sent to another "
                               "machine without TLS"});
}

// Empty if a mail reader could not show the body.
std::string type_as_text(const Fields& fields, Bytes body) {
  const Bytes type = field(fields, "content-type");
  Bytes charset = transform::charset_of(type);
  charset = charset.empty() && is_utf8(body) ? "utf-8" : charset;
  if (charset.empty() || body.contains('\0') || fields.contains("content-encoding")) {
    return {};
  }
  return fmt::format("text/{}; charset={}",
                     bus::starts_in_any_case(type, "text/html") ? "html" : "plain", charset);
}

bus::Verdict verdict_of(SmtpClient::Failure failure) {
  using Is = SmtpClient::Failure::Is;
  if (failure.is == Is::deferred || failure.is == Is::rejected) {
    return failed(bus::Verdict::Is::refused, std::move(failure.words), failure.is == Is::deferred);
  }
  return failed(
      failure.is == Is::timed_out ? bus::Verdict::Is::timed_out : bus::Verdict::Is::unreachable,
      std::move(failure.words));
}

class Mail final : public bus::Recipient {
 public:
  explicit Mail(const Site& site)
      : bus_(site.bus),
        system_(site.system),
        settings_(site.settings),
        verdicts_(bus_.loop().clock()),
        client_(bus_.loop(), definitions::server_of(settings_, smtp_scheme),
                settings_.at("starttls") == true) {}

  void deliver(const Message& message, MessageId /*id*/, Done done) override {
    const Fields fields = fields_of(bus_, message);
    Letter letter{.from = sender_in(settings_).value(),
                  .subject = filled(text_at(settings_, "subject"), fields),
                  .id = uuid_of({system_, field(fields, "source"), field(fields, "message-id")}),
                  .date = message.arrived};
    for (const std::string& pattern : texts_at(settings_, "to")) {
      auto mailbox =
          mailbox_of(pattern, [&](Bytes name) { return std::string(field(fields, name)); });
      if (!mailbox) {
        verdicts_.refuse(std::move(done), std::move(mailbox.error().text));
        return;
      }
      letter.to.push_back(std::move(*mailbox));
    }
    const std::string text = filled(text_at(settings_, "text"), fields);
    const std::string type = type_as_text(fields, message.body);
    if (settings_.at("attachment") == "" && !type.empty()) {
      letter.text = {type, message.body};
    } else {
      const std::string name = filled(text_at(settings_, "attachment"), fields);
      letter.text.body = text;
      letter.attachment = {field(fields, "content-type"), message.body,
                           name.empty() ? filled("{message-id}.bin", fields) : name};
    }
    client_.send(letter, [done = std::move(done)](std::optional<SmtpClient::Failure> failure) {
      done(failure ? verdict_of(std::move(*failure)) : bus::Verdict());
    });
  }

 private:
  bus::Bus& bus_;
  const std::string system_;
  const json::object settings_;
  Verdicts verdicts_;
  SmtpClient client_;
};

}  // namespace

const Kind& mail() {
  static const Kind kind{.name = "mail",
                         .read_recipient = read_mail_recipient,
                         .make_recipient = [](const Site& site) -> std::unique_ptr<bus::Recipient> {
                           return std::make_unique<Mail>(site);
                         },
                         .has_endpoint = true,
                         .check_allowed = check_mail_allowed};
  return kind;
}

}  // namespace waybill::connectors
