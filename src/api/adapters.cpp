// The adapters' health, and orders and commands for them.
#include "api/handlers.hpp"
#include "api/view.hpp"
#include "bus/command_steps.hpp"
#include "bus/commands.hpp"
#include "bus/error_log.hpp"
#include "link/roster.hpp"

namespace waybill::api {

Result<> list_adapters(const CallRef& call) {
  const auto state = call->query("state");
  if (state && state != "ok" && state != "warning" && state != "failed") {
    return fail(Errc::malformed, "the parameter 'state' must be ok, warning or failed");
  }
  std::vector<Row> rows;
  for (const bus::System& system : call->server().bus().directory().systems()) {
    auto health = call->server().roster->describe(system.address);
    if (health && (!state || text_at(*health, "state") == state)) {
      rows.push_back(row_of(std::move(*health)));
      rows.back().name = system.address;
    }
  }
  return respond_with_list(call, std::move(rows));
}

Result<> show_adapter(const CallRef& call) {
  const Bytes address = call->parameter("address").value();
  const auto health = call->server().roster->describe(address);
  if (!health) {
    return fail(Errc::not_found, "no adapter of '{}' has ever connected", address);
  }
  return respond_with_one(call, [&](View& view) { view.set_all(*health); });
}

Result<> order_adapter(const CallRef& call) {
  const auto answered = [call](const Result<>& result) {
    if (result) {
      call->commit(204);
    } else if (result.error().code == Errc::io) {  // it may have had its effect all the same
      call->audit_note = "not answered";
      call->commit(503, {{"error", "service_unavailable"},
                         {"reason", result.error().text + "; it may have carried the order out"}});
    } else {
      call->refuse(result.error());
    }
  };
  return call->server().roster->order(call->parameter("address").value(),
                                      segments_of(call->route()).back(), call->user().name,
                                      answered);
}

Result<> command_adapter(const CallRef& call) {
  bus::Bus& bus = call->server().bus();
  const bus::System* recipient = bus.directory().find_system(call->parameter("address").value());
  if (recipient == nullptr) {
    return not_found();
  }
  Form form(call->body);
  const bus::System* source = bus.directory().find_system(form.name("source"));
  if (source == nullptr || !source->may_command) {
    form.complain("source", "must be the address of a system that has may-command");
  }
  const std::string body = form.text("body");
  if (body.size() > bus::max_command_size) {
    form.complain("body", fmt::format("may have {} bytes", bus::max_command_size));
  } else {
    form.check("body", bus::read_command(body, bus::xml_content_type));
  }
  WAYBILL_TRY(form.finish(true));
  if (call->engine().context().store.is_full()) {
    return fail(Errc::no_space, "the disk is nearly full");
  }
  auto sent = bus::send_command(bus, *source, *recipient, body);
  WAYBILL_TRY(sent);
  call->audit_note = fmt::format("for {}: {}", source->address, sent->description);
  call->commit(201, json::object{{"id", sent->id}});
  return {};
}

Result<> list_results(const CallRef& call) {
  const Bytes address = call->parameter("address").value();
  if (call->server().bus().directory().find_system(address) == nullptr) {
    return not_found();
  }
  call->respond(200, call->server().roster->results().of(address));
  return {};
}

Result<> forget_adapter(const CallRef& call) {
  WAYBILL_TRY(call->server().roster->forget(call->parameter("address").value()));
  call->commit(204);
  return {};
}

}  // namespace waybill::api
