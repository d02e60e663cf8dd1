// Alerts, their kinds and silences, and how their receivers are doing.
#include "alerting/service.hpp"
#include "api/discretion.hpp"
#include "api/handlers.hpp"
#include "api/view.hpp"
#include "base/text.hpp"
#include "telegram/bot.hpp"

namespace waybill::api {
namespace {

json::object in_both_languages(const definitions::Phrase& phrase) {
  return {{"en", phrase.en}, {"ru", phrase.ru}};
}

// There may be thousands, so each is described only when its row's turn comes.
bool describe_alert(const Call& call, uint64_t id, View& view) {
  bus::Bus& bus = call.server().bus();
  const auto found = bus.alerts().all().find(id);
  if (found == bus.alerts().all().end()) {
    return false;
  }
  const bus::Alert& alert = found->second;
  json::object described = alert.to_json();
  if (is_mere_viewer(call)) {
    described["text"] = without_quotations(alert.text);
  }
  const bus::System* system = alerting::system_behind(bus.directory(), alert.subject);
  described["system"] = system != nullptr ? json::value(system->address) : nullptr;
  const auto until =
      alert.resolved ? std::nullopt : call.server().alerting->silences().until(alert);
  described["silenced_until"] = time_or_null(until);
  view.set_all(described);
  return true;
}

}  // namespace

Result<> list_alerts(const CallRef& call) {
  const auto state = call->query("state");
  if (state && state != "open" && state != "resolved") {
    return fail(Errc::malformed, "the parameter 'state' must be open or resolved");
  }
  const auto kind = call->query("kind");
  std::vector<Row> rows;
  for (const auto& [id, alert] : call->server().bus().alerts().all() | std::views::reverse) {
    if ((!state || alert.resolved.has_value() == (state == "resolved")) &&
        (!kind || kind == alert.kind)) {
      rows.push_back({alert.subject, [&asked = *call, id](View& view) {
                        return describe_alert(asked, id, view);
                      }});
    }
  }
  return respond_with_list(call, std::move(rows));
}

Result<> list_alert_kinds(const CallRef& call) {
  const alerting::Times in_force = definitions::alert_times(call->engine());
  std::vector<Row> rows;
  for (const definitions::AlertKind& kind : definitions::alert_kinds()) {
    const auto times = in_force.find(kind.name);
    const bool has_times = times != in_force.end();
    rows.push_back(
        row_of({{"kind", kind.name},
                {"severity", kind.severity_name()},
                {"title", in_both_languages(kind.title)},
                {"advice", in_both_languages(kind.advice)},
                {"help", definitions::help_for(kind.name)},
                {"enabled", has_times || !kind.times},
                {"after", has_times ? json::value(times->second.after.count()) : nullptr},
                {"calm", has_times ? json::value(times->second.calm.count()) : nullptr}}));
    rows.back().name = kind.name;
  }
  return respond_with_list(call, std::move(rows));
}

Result<> list_silences(const CallRef& call) {
  std::vector<Row> rows;
  for (const auto& [id, silence] :
       call->server().alerting->silences().all() | std::views::reverse) {
    rows.push_back(row_of(silence.to_json()));
    rows.back().name = silence.subject;
  }
  return respond_with_list(call, std::move(rows));
}

Result<> add_silence(const CallRef& call) {
  const auto silence = call->server().alerting->silences().add(call->body, call->user().name);
  WAYBILL_TRY(silence);
  call->audit_note = fmt::format("{}: {} of {}, for {} min", silence->id,
                                 silence->kind.empty() ? "any alert" : silence->kind,
                                 silence->subject.empty() ? "anything" : silence->subject,
                                 (silence->until - silence->since) / 1min);
  call->commit(201, silence->to_json());
  return {};
}

Result<> end_silence(const CallRef& call) {
  const auto id = parse_number<uint64_t>(call->parameter("id").value());
  if (!id || !call->server().alerting->silences().remove(*id)) {
    return not_found();
  }
  call->commit(204);
  return {};
}

Result<> test_receiver(const CallRef& call) {
  const Bytes name = call->parameter("name").value();
  if (!definitions::alert_receivers().find(call->engine(), {{"name", name}})) {
    return not_found();
  }
  call->audit();
  call->server().alerting->test_receiver(
      name, [call](const json::array& results) { call->respond(200, results); });
  return {};
}

void add_alerting_progress(const Call& call, const definitions::Kind& kind,
                           definitions::Item& item) {
  alerting::Service* service = call.server().alerting;  // only the main engine has one
  if (&kind == &definitions::alert_receivers()) {
    item["delivery"] = service->describe_receiver(text_at(item, "name"));
  } else if (&kind == &definitions::telegram_bots()) {
    const telegram::Bot* bot = service->find_bot(text_at(item, "name"));
    item["link"] = bot != nullptr ? bot->describe() : json::object{{"state", "down"}};
  }
}

}  // namespace waybill::api
