// The kind `soap`: a recipient that calls an operation with each message, and a source that calls
// one on a schedule.
#include <deque>
#include <set>

#include "bus/error_log.hpp"
#include "connectors/batch.hpp"
#include "connectors/feed.hpp"
#include "connectors/soap_service.hpp"
#include "connectors/templates.hpp"
#include "connectors/verdicts.hpp"
#include "storage/format.hpp"
#include "transform/formats.hpp"

namespace waybill::connectors {
namespace {

using definitions::spelling;

void read_within(Form& form, Bytes key, json::object (*read)(Form&), json::object& into) {
  if (const json::value* given = form.find(key)) {
    Form inner(*given);
    into[key] = read(inner);
    if (const auto finished = inner.finish(true); !finished) {
      definitions::take_within(form, key, finished.error());
    }
  }
}

json::object read_reply(Form& form) {
  return {{"data_type",
           read_template(form, spelling(form, "data-type", "data_type"), "{data-type}-response")},
          {"data_action",
           read_template(form, spelling(form, "data-action", "data_action"), "{data-action}")},
          {"destination", read_template(form, "destination", "{source}")}};
}

json::object read_soap_recipient(Form& form) {
  json::object settings = SoapService::read_keys(form);
  settings["request"] = SoapService::read_xml_template(form, "request", "");
  settings["reports"] = form.flag("reports", false);
  read_within(form, "reply", read_reply, settings);
  return settings;
}

// Responses enter the bus as a source's items do, though nothing is ever polled.
class Replies final : public Source {
  void poll() override {}
};

class SoapRecipient final : public bus::Recipient {
 public:
  explicit SoapRecipient(const Site& site)
      : bus_(site.bus), settings_(site.settings), verdicts_(bus_.loop().clock()), service_(site) {
    if (settings_.contains("reply")) {
      replies_.emplace(bus_, site.local, site.system,
                       json::object{{"name", "reply"}, {"soap", nullptr}}, has_worked_,
                       std::make_unique<Replies>());
    }
  }

  void deliver(const Message& message, MessageId /*id*/, Done done) override {
    const Fields fields = fields_of(bus_, message);
    auto request = request_for(message, fields);
    if (!request) {
      verdicts_.refuse(std::move(done), "it cannot go by SOAP: " + request.error().text);
      return;
    }
    bus_.http_envelope().write(message, request->headers);
    service_.call(std::move(*request), bus_.engine().context().settings.max_message_size,
                  [this, fields, done = std::move(done)](const SoapService::Answer& answer) {
                    // A refused response causes an error, whose response would cause another.
                    if (answer.fault || !replies_ || field(fields, "source") == bus::own_address) {
                      done(answer.fault.value_or(bus::Verdict()));
                    } else {
                      reply(answer, fields, done);
                    }
                  });
  }

 private:
  Result<SoapService::Request> request_for(const Message& message, const Fields& fields) const {
    if (settings_.at("reports") != true) {
      WAYBILL_TRY(check_is_no_report(fields));
    }
    const auto text = transform::text_of(
        {std::string(message.body), std::string(field(fields, "content-type"))}, {});
    WAYBILL_TRY(text);
    const auto values = [&](Bytes name) {
      return name == "body" ? *text : std::string(field(fields, name));
    };
    const Bytes pattern = text_at(settings_, "request");
    return service_.prepare(pattern.empty() ? *text : SoapService::fill_xml(pattern, values),
                            text_at(settings_, "action"), values);
  }

  void reply(const SoapService::Answer& answer, const Fields& about, const Done& done) {
    const auto lose = [this, done](Bytes why) {
      verdicts_.refuse(done, fmt::format("the service has it, but its response is lost: {}", why));
    };
    const std::vector<xmlNode*> parts = find_elements(answer.body, "*");
    if (!answer.loss.empty() || parts.empty()) {
      answer.loss.empty() ? done({}) : lose(answer.loss);
      return;
    }
    auto body = standing_alone(parts.size() == 1 ? parts.front() : answer.body);
    if (!body) {
      lose(body.error().text);
      return;
    }
    const json::object& reply = settings_.at("reply").as_object();
    const Bytes id = field(about, "message-id");
    // After a crash the call is repeated, and a response that differs is a new message.
    Fields fields{{"message-id", uuid_of({field(about, "source"), id, *body})},
                  {"correlation-id", std::string(id)},
                  {"object-id", std::string(field(about, "object-id"))},
                  {"priority", std::string(field(about, "priority"))},
                  {"data-type", filled(text_at(reply, "data_type"), about)},
                  {"data-action", filled(text_at(reply, "data_action"), about)},
                  {"destination", filled(text_at(reply, "destination"), about)}};
    replies_->inlet().send({.fields = std::move(fields),
                            .body = std::move(*body),
                            .parks_if_refused = true,
                            .guessed_type = bus::xml_content_type},
                           [this, done, lose](const Sent& sent) {
                             is_on_disk(sent) ? verdicts_.give(done, {}) : lose(sent.refusal->text);
                           });
  }

  bus::Bus& bus_;
  const json::object settings_;
  Verdicts verdicts_;
  bool has_worked_ = false;  // nobody asks: a call's answer and a timer each start a turn
  std::optional<Feed> replies_;
  SoapService service_;
};

json::object read_confirm(Form& form) {
  return {{"action", read_template(form, "action", "")},
          {"request", SoapService::read_xml_template(form, "request")}};
}

json::object read_soap_source(Form& form) {
  json::object settings = SoapService::read_keys(form);
  settings["request"] = SoapService::read_xml_template(form, "request");
  settings["items"] = form.text("items", "*");
  settings["id"] = form.text("id", "");
  settings["object_id"] = form.text(spelling(form, "object-id", "object_id"), "");
  settings["poll_every"] =
      definitions::read_span(form, spelling(form, "poll-every", "poll_every"), "1m", 24h);
  read_max_answer(form, settings);
  read_within(form, "confirm", read_confirm, settings);
  if (settings.contains("confirm") && settings.at("id") == "") {
    form.complain("confirm", "needs an 'id', by which an item that comes again is known");
  }
  return settings;
}

class SoapSource final : public Source {
 public:
  SoapSource(const Site& site, Inlet& inlet)
      : inlet_(inlet), settings_(site.settings), service_(site) {}

  void poll() override {
    const auto nothing = [](Bytes /*name*/) { return std::string(); };
    auto request = prepare(settings_, nothing);
    if (!request) {
      inlet_.failed(request.error().text);
      return;
    }
    service_.call(std::move(*request), parse_size(text_at(settings_, "max_answer")).value(),
                  [this](const SoapService::Answer& answer) {
                    if (answer.fault || !answer.loss.empty()) {
                      inlet_.failed(answer.fault ? answer.fault->failure.words : answer.loss);
                    } else if (const auto taken = take(answer.body); !taken) {
                      inlet_.failed(taken.error().text);
                    }
                  });
  }

 private:
  Result<SoapService::Request> prepare(const json::object& operation,
                                       const SoapService::Values& values) const {
    return service_.prepare(SoapService::fill_xml(text_at(operation, "request"), values),
                            text_at(operation, "action"), values);
  }

  Result<Item> item_of(xmlNode* element) const {
    auto body = standing_alone(element);
    WAYBILL_TRY(body);
    Item item{
        .body = std::move(*body),
        .guessed_type = bus::xml_content_type,
        .fallbacks = {{"data-type", std::string(local_name(element))}, {"data-action", "update"}}};
    for (const auto& [name, key] : {std::pair("message-id", "id"), {"object-id", "object_id"}}) {
      if (const Bytes path = text_at(settings_, key); !path.empty()) {
        item.fields[name] = find_text(element, path);
      }
    }
    return item;
  }

  Result<> take(xmlNode* body) {
    std::vector<Item> items;
    std::set<uint64_t> answered;
    confirmations_.clear();
    for (xmlNode* element : find_elements(body, text_at(settings_, "items"))) {
      if (find_text(element, "@nil") == "true") {
        continue;
      }
      auto item = item_of(element);
      WAYBILL_TRY(item);
      const uint64_t sum = storage::checksum(item->body);
      const bool has_id = !field(item->fields, "message-id").empty();
      if (settings_.at("id") != "" && !has_id) {
        return fail(Errc::malformed, "an item has no '{}'", text_at(settings_, "id"));
      }
      if (const json::value* confirm = settings_.if_contains("confirm")) {
        auto request =
            prepare(confirm->as_object(), [&](Bytes path) { return find_text(element, path); });
        WAYBILL_TRY(request);
        confirmations_.push_back(std::move(*request));
      }
      // The filter would stop it too, but would raise an alert in the end, or park it again.
      if (!has_id || (answered.insert(sum).second && !stored_.contains(sum))) {
        items.push_back(std::move(*item));
      }
    }
    has_backlog_ = !items.empty() && !confirmations_.empty();
    send_batch(inlet_, std::move(items),
               [this, answered = std::move(answered)](const std::vector<Sent>& outcomes) {
                 if (expect_on_disk(inlet_, outcomes)) {
                   stored_ = answered;
                   confirm_next();
                 }
               });
    return {};
  }

  // One that is refused must not keep the others unconfirmed.
  void confirm_next(std::string trouble = {}) {
    if (confirmations_.empty() && !trouble.empty()) {
      inlet_.failed("an item was not confirmed: " + trouble);
    } else if (confirmations_.empty()) {
      inlet_.succeeded();
      inlet_.poll_in(has_backlog_ ? 0ms : span_at(settings_, "poll_every"));
    } else {
      service_.call(std::move(confirmations_.front()), 0,
                    [this, trouble = std::move(trouble)](const SoapService::Answer& answer) {
                      confirmations_.pop_front();
                      if (answer.fault && answer.fault->is != bus::Verdict::Is::refused) {
                        confirmations_.clear();
                      }
                      confirm_next(answer.fault ? answer.fault->failure.words : trouble);
                    });
    }
  }

  Inlet& inlet_;
  const json::object settings_;
  std::set<uint64_t> stored_;  // checksums of the last answer's items
  std::deque<SoapService::Request> confirmations_;
  bool has_backlog_ = false;
  SoapService service_;
};

}  // namespace

const Kind& soap() {
  static const Kind kind{
      .name = "soap",
      .read_recipient = read_soap_recipient,
      .make_recipient = [](const Site& site) -> std::unique_ptr<bus::Recipient> {
        return std::make_unique<SoapRecipient>(site);
      },
      .read_source = read_soap_source,
      .make_source = [](const Site& site, Inlet& inlet) -> std::unique_ptr<Source> {
        return std::make_unique<SoapSource>(site, inlet);
      },
      .has_endpoint = true,
      .secrets = {"ws_password"},
      .address_keys = {"url"}};
  return kind;
}

}  // namespace waybill::connectors
