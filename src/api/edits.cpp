// How a call changes a definition: as a dry run if asked, and only from the state that it expects.
#include "api/call.hpp"

namespace waybill::api {
namespace {

using definitions::Report;
using definitions::Request;

// Without secrets, which whoever may read the tag could otherwise guess at leisure.
std::optional<std::string> tag_of(engine::Engine& engine, const definitions::Kind& kind,
                                  const definitions::Item& identity) {
  auto item = kind.find(engine, identity);
  if (!item) {
    return std::nullopt;
  }
  kind.hide_secrets(*item);
  return fmt::format("\"{:x}\"", storage::checksum(serialize_json(*item)));
}

bool is_conditional(const Call& call) {
  return call.request().header("If-Match") || call.request().header("If-None-Match");
}

void carry_out(const CallRef& call, Request request, unsigned if_added) {
  if (!request.wanted.empty() || !request.unwanted.empty()) {
    const auto& named = request.wanted.empty() ? request.unwanted.front() : request.wanted.front();
    if (!call->meets_conditions(*named.kind, named.item)) {
      return;
    }
  }
  const definitions::Kind* first = request.wanted.empty() ? nullptr : request.wanted.front().kind;
  const auto answer = [call, first, if_added,
                       is_dry = request.dry_run](const Result<Report>& report) {
    if (!report) {
      call->refuse(report.error());
    } else if (is_dry) {
      call->respond(200, report->to_json());
    } else if (report->changes.empty()) {
      call->respond_when_defined(
          call->route().method == "POST" && first != nullptr ? if_added : 204, {});
    } else {
      const definitions::Change& change = report->changes.front();
      call->commit(change.kind == first && !change.before ? if_added : 204, {}, report->version);
    }
  };
  call->server().editor().change(std::move(request), answer);
}

// Hashing a password takes a while, in which another edit could pass. So a dry run makes the hash,
// and the conditions are checked in the same turn as the change.
void hash_and_carry_out(const CallRef& call, Request request, unsigned if_added) {
  Request trial = request;
  trial.dry_run = true;
  call->server().editor().change(std::move(trial), [call, request = std::move(request), if_added](
                                                       const Result<Report>& report) mutable {
    if (!report) {
      call->refuse(report.error());
      return;
    }
    definitions::Item& user = request.wanted.front().item;
    user.erase("password");
    if (!report->changes.empty()) {
      user = report->changes.front().subject();
    }
    carry_out(call, std::move(request), if_added);
  });
}

}  // namespace

bool Call::meets_conditions(const definitions::Kind& kind, const definitions::Item& identity) {
  if (!is_conditional(*this)) {
    return true;
  }
  const auto tag = tag_of(engine(), kind, identity);
  const auto is_named_in = [&](Bytes tags) { return tag && (tags == "*" || tags.contains(*tag)); };
  Bytes reason;
  if (const auto tags = request().header("If-Match"); tags && !is_named_in(*tags)) {
    reason = tag ? "it has been changed since it was read" : "it has been deleted";
  } else if (is_named_in(request().header("If-None-Match").value_or(""))) {
    reason = "it exists already";
  } else {
    return true;
  }
  respond(412, {{"error", "precondition_failed"}, {"reason", reason}});
  return false;
}

void Call::tag(const definitions::Kind& kind, const definitions::Item& identity) {
  if (auto found = tag_of(engine(), kind, identity)) {
    response_headers.emplace_back("ETag", std::move(*found));
  }
}

void Call::edit(Request request, unsigned if_added) {
  const auto is_dry = query_flag("dry_run");
  if (!is_dry) {
    refuse(is_dry.error());
    return;
  }
  request.dry_run = *is_dry;
  request.user = user().name;
  request.removals_are_named = true;
  const bool must_hash =
      !request.wanted.empty() && request.wanted.front().item.contains("password");
  if (must_hash && is_conditional(*this) && !request.dry_run) {
    hash_and_carry_out(shared_from_this(), std::move(request), if_added);
  } else {
    carry_out(shared_from_this(), std::move(request), if_added);
  }
}

}  // namespace waybill::api
