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
      call->respond_when_defined(reports ? 200 : 204, std::move(answer));
    }
  };
}

Result<uint64_t> version_in_path(const Call& call) {
  const auto version = parse_number<uint32_t>(call.parameter("version").value());
  return version ? Result<uint64_t>(*version) : fail(Errc::malformed, "'version' must be a number");
}

// Reads one version after another, and keeps what they did to one definition.
struct ItemHistory : std::enable_shared_from_this<ItemHistory> {
  void read_on() {
    if (next == summaries.size() || call->http().is_abandoned()) {
      call->respond(200, std::move(found));
      return;
    }
    call->server().editor().show_version(
        summaries[next++].at("version").to_number<uint64_t>(),
        [self = shared_from_this()](Result<json::value> version) { self->take(version); });
  }

  void take(Result<json::value>& version) {
    if (!version && version.error().code != Errc::not_found) {  // that one has just given way
      call->refuse(version.error());
      return;
    }
    json::array own;
    json::array all = version ? std::move(version->at("changes").as_array()) : json::array();
    for (json::value& change : all) {
      const Bytes name = change.at("name").as_string();
      if (change.at("kind").as_string() == call->query("kind").value() &&
          call->query("name").value_or(name) == name) {
        own.push_back(std::move(change));
      }
    }
    if (!own.empty()) {
      version->at("changes") = std::move(own);
      found.push_back(std::move(*version));
    }
    read_on();
  }

  CallRef call;
  json::array summaries;
  size_t next = 0;
  json::array found;
};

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
  const auto kind = call->query("kind");
  if (kind ? definitions::find_kind(*kind) == nullptr : call->query("name").has_value()) {
    return fail(Errc::malformed, "the parameter 'kind' must be a kind of definition");
  }
  call->server().editor().list_versions([call, kind](Result<json::value> summaries) {
    if (kind && summaries) {
      const auto history = std::make_shared<ItemHistory>();
      history->call = call;
      history->summaries = std::move(summaries->as_array());
      history->read_on();
    } else {
      call->replier()(std::move(summaries));
    }
  });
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
