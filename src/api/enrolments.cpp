// Enrolling an adapter, and revoking it.
#include "link/enrolments.hpp"

#include "api/call.hpp"
#include "api/handlers.hpp"
#include "base/quantities.hpp"
#include "definitions/bus_fields.hpp"
#include "net/url.hpp"

namespace waybill::api {
namespace {

constexpr size_t most_urls = 16;
constexpr Duration longest_life = std::chrono::days(90);

Result<link::Invitation> read_invitation(const Call& call) {
  Form form(call.body);
  link::Invitation invitation{form.texts("urls"), form.text("publication", "")};
  if (invitation.urls.empty()) {
    invitation.urls = {fmt::format("{}://{}", call.request().secure ? "https" : "http",
                                   call.request().header("Host").value_or(""))};
  }
  if (invitation.urls.size() > most_urls) {
    form.complain("urls", fmt::format("may have {} addresses", most_urls));
  }
  for (const std::string& url : invitation.urls) {
    form.check("urls", net::check_base_url(url));
  }
  if (!invitation.publication.empty()) {
    form.check("publication", net::check_base_url(invitation.publication));
  }
  const std::string life = definitions::read_span(form, "expires_in", "24h", longest_life);
  WAYBILL_TRY(form.finish(true));
  invitation.expires = call.engine().context().clock.now() + parse_duration(life).value();
  return invitation;
}

}  // namespace

Result<> enrol_adapter(const CallRef& call) {
  const bus::System* system =
      call->server().bus().directory().find_system(call->parameter("address").value());
  if (system == nullptr) {
    return not_found();
  }
  if (system->user.empty()) {
    return fail(Errc::precondition_failed,
                "'{}' has no user; name one in its definition, which needs no password",
                system->address);
  }
  if (system->is_called()) {
    return fail(Errc::precondition_failed,
                "the hub delivers to '{}' by itself; take its endpoint out of its definition",
                system->address);
  }
  const auto invitation = read_invitation(*call);
  WAYBILL_TRY(invitation);
  const std::string address = system->address;
  const std::string token = link::invite(call->engine(), address, *invitation);
  call->commit(201,
               {{"address", address},
                {"token", token},
                {"url", definitions::url_below(invitation->urls.front(), "/bus/enrol#" + token)},
                {"expires_at", milliseconds_of(invitation->expires)}});
  return {};
}

Result<> revoke_adapter(const CallRef& call) {
  const Bytes address = call->parameter("address").value();
  if (call->server().bus().directory().find_system(address) == nullptr) {
    return not_found();
  }
  link::revoke(call->engine(), address);
  call->commit(204);
  return {};
}

}  // namespace waybill::api
