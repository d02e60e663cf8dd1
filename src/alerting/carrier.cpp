#include "alerting/carrier.hpp"

#include "base/encodings.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "bus/caller.hpp"
#include "connectors/smtp_client.hpp"
#include "definitions/bus_fields.hpp"
#include "telegram/client.hpp"

namespace waybill::alerting {
namespace {

using connectors::Mailbox;

constexpr size_t longest_subject = 300;

class ChatCarrier final : public Carrier {
 public:
  ChatCarrier(net::Loop& loop, const definitions::TelegramBot& bot, int64_t chat)
      : client_(loop, bot), chat_(chat) {}

  void carry(const News& news, Done done) override {
    const auto packer = [](const telegram::Action& action) { return telegram::pack(action, true); };
    json::object fields = news.as_screen().fields(chat_, packer);
    fields["disable_notification"] = news.fired.empty() && !news.is_empty();  // it wakes nobody
    client_.call({"sendMessage", std::move(fields)}, [done](const telegram::Outcome& outcome) {
      done(outcome ? std::nullopt
                   : std::optional(Failure{outcome.error().words, outcome.error().retry_after}));
    });
  }

 private:
  telegram::Client client_;
  const int64_t chat_;
};

class MailCarrier final : public Carrier {
 public:
  MailCarrier(net::Loop& loop, const json::object& mail, Mailbox from, Mailbox to)
      : clock_(loop.clock()),
        client_(loop, definitions::server_of(mail, definitions::smtp_scheme),
                mail.at("starttls") == true),
        from_(std::move(from)),
        to_(std::move(to)) {}

  void carry(const News& news, Done done) override {
    const std::string subject = fmt::format("[{}] {}", news.source, news.summary());
    const std::string text = news.as_letter();
    client_.send({.from = from_,
                  .to = {to_},
                  .subject = std::string(cut_between_characters(subject, longest_subject)),
                  .id = random_uuid(),
                  .date = clock_.now(),
                  .text = {.body = text}},
                 [done](const std::optional<connectors::SmtpClient::Failure>& failure) {
                   done(failure ? std::optional(Failure{failure->words}) : std::nullopt);
                 });
  }

 private:
  const Clock& clock_;
  connectors::SmtpClient client_;
  const Mailbox from_;
  const Mailbox to_;
};

class UrlCarrier final : public Carrier {
 public:
  UrlCarrier(bus::Bus& bus, const json::object& webhook)
      : caller_(bus.loop(), bus.http_envelope(), definitions::endpoint_of(webhook)) {}

  void carry(const News& news, Done done) override {
    const std::string body = to_valid_utf8(serialize_json(news.as_json()));
    caller_.call({.headers = {{"Content-Type", "application/json"}}, .body = body},
                 [this, done](const net::HttpOutcome& outcome) {
                   const auto fault = caller_.fault_in(outcome);
                   done(fault ? std::optional(Failure{fault->failure.words, fault->retry_after})
                              : std::nullopt);
                 });
  }

 private:
  bus::Caller caller_;
};

Result<Mailbox> mailbox_in(Bytes text) {
  const Mailbox parts = Mailbox::split(text);
  return Mailbox::make(parts.name, parts.address);
}

}  // namespace

std::unique_ptr<Carrier> Carrier::to_chat(bus::Bus& bus, const definitions::TelegramBot& bot,
                                          int64_t chat) {
  return std::make_unique<ChatCarrier>(bus.loop(), bot, chat);
}

Result<std::unique_ptr<Carrier>> Carrier::to_mailbox(bus::Bus& bus, const json::object& mail,
                                                     Bytes address) {
  auto from = mailbox_in(text_at(mail, "from"));
  auto to = mailbox_in(address);
  WAYBILL_TRY(from);
  WAYBILL_TRY(to);
  return std::make_unique<MailCarrier>(bus.loop(), mail, std::move(*from), std::move(*to));
}

std::unique_ptr<Carrier> Carrier::to_url(bus::Bus& bus, const json::object& webhook) {
  return std::make_unique<UrlCarrier>(bus, webhook);
}

}  // namespace waybill::alerting
