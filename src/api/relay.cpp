#include "api/relay.hpp"

#include "api/handlers.hpp"
#include "api/local_call.hpp"
#include "api/schedules.hpp"

namespace waybill::api {
namespace {

json::array pairs_of(const auto& named) {
  json::array pairs;
  for (const auto& [name, value] : named) {
    if (!net::is_same_word(name, "Authorization") && !net::is_same_word(name, "Cookie")) {
      pairs.push_back(json::array{name, value});
    }
  }
  return pairs;
}

net::HttpHeaders read_pairs(const json::value& pairs) {
  net::HttpHeaders named;
  for (const json::value& pair : pairs.as_array()) {
    named.emplace_back(Bytes(pair.at(0).as_string()), Bytes(pair.at(1).as_string()));
  }
  return named;
}

std::string with_head(const json::object& head, Bytes body) {
  return serialize_json(head).append("\n").append(body);
}

Result<> carry_out(const CallRef& call, const Brief& brief, Bytes body) {
  WAYBILL_TRY(call->authorize());
  switch (brief.part) {
    case Brief::Part::survey:
      call->http().respond({.body = serialize_json(spread_of(call->route()).survey(*call))});
      return {};
    case Brief::Part::journeys:
      return search_own_journal(call, body);
    case Brief::Part::whole:
    case Brief::Part::rows:
      break;
  }
  call->body = body.empty() ? json::object() : parse_own_json(body);
  return call->route().handler(call);
}

}  // namespace

std::string question_for(const Call& call, const Brief& brief, Bytes body) {
  const net::HttpRequest& request = call.request();
  return with_head({{"method", request.method},
                    {"path", to_json(request.path)},
                    {"query", pairs_of(request.query)},
                    {"headers", pairs_of(request.headers)},
                    {"user", call.user().name},
                    {"part", std::to_underlying(brief.part)},
                    {"absent", brief.absent}},
                   body);
}

void answer_question(Server& server, Bytes question,
                     std::function<void(Result<std::string>)> reply) {
  const auto http =
      std::make_shared<LocalCall>([reply = std::move(reply)](const net::HttpResponse& response) {
        reply(with_head({{"status", response.status}, {"headers", pairs_of(response.headers)}},
                        response.body));
      });
  if (question.empty()) {
    http->respond({.status = 204});
    return;
  }
  if (question == expiry_question) {
    expire_own_journeys(server,
                        [http](net::HttpResponse answer) { http->respond(std::move(answer)); });
    return;
  }
  const size_t end = question.find('\n');
  const json::value parsed = parse_own_json(question.substr(0, end));
  const json::object& head = parsed.as_object();
  net::HttpRequest& request = http->request();
  request.method = text_at(head, "method");
  request.path = texts_at(head, "path");
  request.headers = read_pairs(head.at("headers"));
  for (auto& pair : read_pairs(head.at("query"))) {
    request.query.insert(std::move(pair));
  }
  const Brief brief{static_cast<Brief::Part>(head.at("part").to_number<uint8_t>()),
                    head.at("absent").to_number<engine::Homes>()};
  const auto call = std::make_shared<Call>(server, http);
  call->brief = brief;
  const Bytes user = text_at(head, "user");
  if (call->find_route(user.empty() ? watchers_login()
                                    : engine::Login{server.engine().users().find(user)})) {
    if (const auto done = carry_out(call, brief, question.substr(end + 1)); !done) {
      call->refuse(done.error());
    }
  }
}

net::HttpResponse read_answer(std::string answer) {
  const size_t end = answer.find('\n');
  const json::value head = parse_own_json(Bytes(answer).substr(0, end));
  answer.erase(0, end + 1);
  return {.status = head.at("status").to_number<unsigned>(),
          .body = std::move(answer),
          .headers = read_pairs(head.at("headers"))};
}

}  // namespace waybill::api
