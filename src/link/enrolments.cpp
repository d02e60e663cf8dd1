#include "link/enrolments.hpp"

#include "base/encodings.hpp"
#include "base/log.hpp"
#include "base/random.hpp"

namespace waybill::link {
namespace {

// A record has `address`, `credential` (empty once revoked, and absent before the first is used),
// and an `invitation` until its token is spent.
constexpr Bytes shelf = "enrolment";
constexpr Bytes token_prefix = "wbe_";
constexpr Bytes credential_prefix = "wba_";
// A call that was given up may reach the hub after the one whose answer arrived.
constexpr size_t most_offers = 16;
constexpr uint32_t most_strikes = 20;
constexpr size_t most_peers = 10'000;
constexpr const char* revoked = "its enrolment has been revoked or replaced";

std::string new_secret(Bytes prefix) {
  return fmt::format("{}{}{}", prefix, random_token(), random_token());
}

std::string digest_of(Bytes secret) {
  return to_base64(engine::digest(secret));
}

json::object record_of(engine::Engine& engine, Bytes address) {
  const auto text = engine.shelf().find(shelf, address);
  return text ? parse_own_json(*text).as_object() : json::object{{"address", address}};
}

void save(engine::Engine& engine, const json::object& record) {
  engine.shelf().put(shelf, text_at(record, "address"), serialize_json(record));
}

// The one that has this digest anywhere, so that the others need not be parsed.
std::optional<json::object> record_with(engine::Engine& engine, Bytes digest) {
  for (const Bytes text : engine.shelf().all(shelf)) {
    if (text.contains(digest)) {
      return parse_own_json(text).as_object();
    }
  }
  return std::nullopt;
}

bool admits(const json::object& record, Bytes digest) {
  return record.contains("credential") ? !digest.empty() && text_at(record, "credential") == digest
                                       : digest.empty();
}

bool offers(const json::object& record, Bytes digest) {
  const json::value* invitation = record.if_contains("invitation");
  return invitation != nullptr &&
         std::ranges::count(texts_at(invitation->as_object(), "offers"), digest) > 0;
}

// The password, whatever the user.
std::string secret_in(const net::HttpRequest& request) {
  const Bytes header = request.header("Authorization").value_or("");
  const std::string login = from_base64(header.substr(header.find(' ') + 1)).value_or("");
  return login.substr(login.find(':') + 1);
}

json::object bus_table_of(bus::Bus& bus) {
  const bus::Settings& settings = bus.settings();
  json::array required;
  for (const std::string& name : settings.required) {
    required.emplace_back(bus.http_envelope().name_of(name));
  }
  return {{"prefix", bus.engine().context().settings.envelope_prefix},
          {"time_zone", settings.time_zone_name},
          {"fields", to_json(settings.fields)},
          {"required", std::move(required)}};
}

}  // namespace

std::string invite(engine::Engine& engine, Bytes address, const Invitation& invitation) {
  std::string token = new_secret(token_prefix);
  json::object record = record_of(engine, address);
  record["invitation"] = json::object{{"token", digest_of(token)},
                                      {"expires", milliseconds_of(invitation.expires)},
                                      {"urls", to_json(invitation.urls)},
                                      {"publication", invitation.publication},
                                      {"offers", json::array()}};
  save(engine, record);
  return token;
}

void revoke(engine::Engine& engine, Bytes address) {
  save(engine, {{"address", address}, {"credential", ""}});
}

Enrolments::Enrolments(Stations& stations)
    : stations_(stations),
      bus_(stations.bus()),
      engine_(bus_.engine()),
      strikes_timer_(engine_.context().clock, [this] { strikes_ = {}; }) {}

void Enrolments::handle(const bus::HttpCallRef& http) {
  if (Stations::is_for_a_link(http->request())) {
    admit_link(http);
  } else if (const auto redeemed = redeem(http); !redeemed) {
    bus::refuse(bus_, *http, redeemed.error());
  }
}

void Enrolments::strike(const std::string& peer) {
  if (strikes_.size() < most_peers || strikes_.contains(peer)) {
    ++strikes_[peer];
  }
  strikes_timer_.start_within(1min);
}

Result<> Enrolments::redeem(const bus::HttpCallRef& http) {
  const net::HttpRequest& request = http->request();
  const auto strikes = strikes_.find(request.peer.host);
  if (strikes != strikes_.end() ? strikes->second >= most_strikes : strikes_.size() >= most_peers) {
    return fail(ErrorCode::unavailable, "too many tries from this address; wait for a minute");
  }
  const std::string digest = digest_of(secret_in(request));
  json::object record = record_with(engine_, digest).value_or(json::object());
  json::value* invitation = record.if_contains("invitation");
  const bus::System* system =
      invitation != nullptr ? bus_.directory().find_system(text_at(record, "address")) : nullptr;
  if (request.method != "POST" || system == nullptr || system->user.empty() ||
      text_at(invitation->as_object(), "token") != digest ||
      Time(Duration(invitation->at("expires").as_int64())) <= engine_.context().clock.now()) {
    strike(request.peer.host);
    log_warning("enrolment refused from {}", request.peer.text());
    return fail(ErrorCode::wrong_login, "the token is wrong, spent or expired");
  }
  json::array& offered = invitation->at("offers").as_array();
  if (!offered.empty()) {
    strike(request.peer.host);
  }
  if (offered.size() == most_offers) {
    offered.erase(offered.begin());
  }
  const std::string credential = new_secret(credential_prefix);
  offered.emplace_back(digest_of(credential));
  save(engine_, record);
  log_info("the adapter of '{}' is enrolling from {}", system->address, request.peer.text());
  const json::object settings{{"system", system->address},
                              {"urls", invitation->at("urls")},
                              {"user", system->user},
                              {"password", credential},
                              {"local_password", random_token()},
                              {"publication", invitation->at("publication")},
                              {"bus", bus_table_of(bus_)},
                              {"max_message_size", engine_.context().settings.max_message_size}};
  bus_.desk().when_synced([http, body = serialize_json(settings)] {
    http->respond({.body = body, .headers = {{"Cache-Control", "no-store"}}});
  });
  return {};
}

// A credential is unknown to the engine's logins, and so opens nothing but this.
void Enrolments::admit_link(const bus::HttpCallRef& http) {
  const std::string digest = digest_of(secret_in(http->request()));
  auto record = record_with(engine_, digest);
  const bus::System* system =
      record ? bus_.directory().find_system(text_at(*record, "address")) : nullptr;
  const auto user = system != nullptr ? engine_.users().find(system->user) : nullptr;
  if (!user || !(admits(*record, digest) || offers(*record, digest))) {
    if (secret_in(http->request()).starts_with(credential_prefix)) {
      // It may go on trying for months, which must not slow the logins of its neighbours.
      bus::refuse(bus_, *http, fail(ErrorCode::wrong_login, "the login is wrong").error());
    } else {
      bus::admit(bus_, http, [this, http](const auto& login) { open_link(http, login, ""); });
    }
    return;
  }
  if (offers(*record, digest)) {
    save(engine_, {{"address", system->address}, {"credential", digest}});
  }
  open_link(http, {user}, digest);
}

void Enrolments::open_link(const bus::HttpCallRef& http, const engine::Login& login,
                           std::string credential) {
  const bus::System* system = bus_.system_of(*login.user);
  if (system == nullptr) {
    bus::refuse(bus_, *http, bus::not_a_system(*login.user).error());
  } else if (!admits(record_of(engine_, system->address), credential)) {
    bus::refuse(bus_, *http,
                fail(ErrorCode::forbidden,
                     "a password does not open the link of '{}' once it has "
                     "been enrolled or revoked; enrol it again",
                     system->address)
                    .error());
  } else {
    end_turn();  // a link that this one replaces must go even if the upgrade fails
    shown_[login.user->system] = std::move(credential);
    stations_.upgrade(*http, login);
  }
}

void Enrolments::end_turn() {
  if (std::exchange(reviewed_version_, engine_.shelf().version()) == engine_.shelf().version()) {
    return;
  }
  std::vector<std::string> orphans;
  for (const Bytes text : engine_.shelf().all(shelf)) {
    const json::object record = parse_own_json(text).as_object();
    const Bytes address = text_at(record, "address");
    const auto shown = shown_.find(address);
    if (bus_.directory().find_system(address) == nullptr) {
      orphans.emplace_back(address);
    } else if (Station* station = stations_.find(address);
               station != nullptr && shown != shown_.end() && !admits(record, shown->second)) {
      station->cut(revoked);
    }
  }
  for (const std::string& address : orphans) {
    engine_.shelf().remove(shelf, address);
  }
}

}  // namespace waybill::link
