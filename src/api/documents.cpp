// All definitions at once, and their history.
#include "api/call.hpp"
#include "api/handlers.hpp"
#include "base/text.hpp"
#include "definitions/document.hpp"

namespace waybill::api {
namespace {

definitions::Editor::Done answer_with_report(const CallRef& call, bool reports) {
  return [call, reports](const Result<definitions::Report>& report) {
    if (!report) {
      call->refuse(report.error());
      return;
    }
    json::value answer = reports ? json::value(report->to_json()) : json::value();
    if (report->applied) {
      call->commit(reports ? 200 : 204, std::move(answer), report->version);
    } else {
      call->respond_when_synced(reports ? 200 : 204, std::move(answer));
    }
  };
}

Result<uint64_t> version_in_path(const Call& call) {
  const auto version = parse_number<uint32_t>(call.parameter("version").value());
  return version ? Result<uint64_t>(*version) : fail(Errc::malformed, "'version' must be a number");
}

}  // namespace

Result<> export_definitions(const CallRef& call) {
  const auto secrets = call->query_flag("secrets");
  const auto native = call->query_flag("native");
  WAYBILL_TRY(secrets);
  WAYBILL_TRY(native);
  json::value document =
      definitions::export_document(call->engine(), {call->parameter("vhost"), *secrets, *native});
  if (*secrets) {
    call->audit_note = "with secrets";
    call->commit(200, std::move(document));
  } else {
    call->respond(200, document);
  }
  return {};
}

Result<> import_definitions(const CallRef& call) {
  const auto dry_run = call->query_flag("dry_run");
  const auto prune = call->query_flag("prune");
  const auto report = call->query_flag("report");
  WAYBILL_TRY(dry_run);
  WAYBILL_TRY(prune);
  WAYBILL_TRY(report);
  auto request = definitions::read_document(call->body, call->parameter("vhost"), *prune);
  WAYBILL_TRY(request);
  call->body = nullptr;
  request->dry_run = *dry_run;
  request->user = call->user().name;
  call->server().editor().change(std::move(*request),
                                 answer_with_report(call, *dry_run || *report));
  return {};
}

Result<> list_versions(const CallRef& call) {
  call->server().editor().list_versions(call->replier());
  return {};
}

Result<> show_version(const CallRef& call) {
  const auto version = version_in_path(*call);
  WAYBILL_TRY(version);
  call->server().editor().show_version(*version, call->replier());
  return {};
}

Result<> restore_version(const CallRef& call) {
  const auto version = version_in_path(*call);
  const auto dry_run = call->query_flag("dry_run");
  WAYBILL_TRY(version);
  WAYBILL_TRY(dry_run);
  call->server().editor().go_back(*version, {.dry_run = *dry_run, .user = call->user().name},
                                  answer_with_report(call, true));
  return {};
}

}  // namespace waybill::api
