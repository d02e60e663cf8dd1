// One request, as a handler sees it. The engine's thread only.
#pragma once

#include "api/server.hpp"

namespace waybill::api {

// All but letters, digits and "-._" as %XX.
std::string percent_encode(Bytes text);

// What a cluster's main engine wants of a call that it relays.
struct Brief {
  enum class Part : uint8_t { whole, rows, survey, journeys };

  Part part = Part::whole;
  engine::Homes absent = 0;  // the journals that have not listed their own queues
};

class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Server& server, std::shared_ptr<net::HttpCall> http)
      : server_(server), http_(std::move(http)) {}

  // Answers the call if there is none.
  bool find_route(engine::Login login);
  Result<> authorize() const;

  Server& server() const { return server_; }
  engine::Engine& engine() const { return server_.engine(); }
  net::HttpCall& http() const { return *http_; }
  const net::HttpRequest& request() const { return http_->request(); }
  const Route& route() const { return *route_; }
  const engine::Login& login() const { return login_; }
  const engine::User& user() const { return *login_.user; }

  const Parameters& parameters() const { return parameters_; }
  std::optional<Bytes> parameter(Bytes name) const;
  // An exchange's name in a path is "amq.default" for the default one.
  std::optional<Bytes> exchange_parameter(Bytes name) const;
  std::optional<Bytes> query(Bytes name) const;
  Result<bool> query_flag(Bytes name) const;
  Result<int64_t> query_number(Bytes name, int64_t fallback, int64_t least, int64_t most) const;
  Result<std::optional<Time>> query_time(Bytes name) const;

  // The one that the path names, during the handler's own call.
  engine::VirtualHost& host() const { return *engine().find_host(parameters_.at("vhost")); }
  // That one, or else all that the caller may see.
  std::vector<engine::VirtualHost*> visible_hosts() const;

  // It has the monitoring role, or is a viewer on a route for viewers.
  bool sees_all() const;
  // Unless it sees all, a caller sees its own connections.
  bool may_see(const engine::Client& client) const;

  // The body as an item of this kind, with these fields from the path.
  Result<definitions::Item> read_item(const definitions::Kind& kind, const definitions::Item& given,
                                      bool is_strict = false);

  // For an answer that comes later.
  std::function<void(Result<json::value>)> replier();
  void respond(unsigned status, const json::value& answer);
  void respond_with_text(unsigned status, std::string text);
  void refuse(const Error& error);
  // Answers when all that has been done is on disk. A null answer has no body.
  void respond_when_synced(unsigned status, json::value answer);
  // The same, once every engine of a cluster also has the definitions.
  void respond_when_defined(unsigned status, json::value answer);
  void audit(std::optional<uint64_t> version = {});
  // Both of those, for a change.
  void commit(unsigned status, json::value answer = {}, std::optional<uint64_t> version = {});
  // Has the editor make a change, and answers 204 unless that added the first thing wanted. It
  // heeds `dry_run`, and If-Match and If-None-Match for the first thing named.
  void edit(definitions::Request request, unsigned if_added = 201);
  // If-Match and If-None-Match. It answers the call if they are not met.
  bool meets_conditions(const definitions::Kind& kind, const definitions::Item& identity);
  // Gives the answer the ETag of that definition.
  void tag(const definitions::Kind& kind, const definitions::Item& identity);

  // The `survey`, which a single node takes now.
  const json::object& surveyed();

  json::value body;
  std::optional<Brief> brief;          // if it was relayed
  std::optional<json::object> survey;  // the sum of all engines', if its route has one
  std::string audit_note;              // what the path does not say
  std::vector<std::pair<std::string, std::string>> response_headers;

 private:
  bool may_see(const std::string& host, Scope scope) const;
  bool is_viewer_here() const;
  bool has_login() const;
  bool lacks_tag() const;

  Server& server_;
  std::shared_ptr<net::HttpCall> http_;
  const Route* route_ = nullptr;
  Parameters parameters_;
  engine::Login login_;
};

// A reply address is a secret between a requester and whoever it asks.
inline bool is_hidden(const engine::Destination& destination) {
  return destination.name().starts_with(engine::reply_queue);
}

inline std::unexpected<Error> not_found() {
  return fail(Errc::not_found, "Not Found");
}

}  // namespace waybill::api
