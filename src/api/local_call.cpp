#include "api/local_call.hpp"

#include "api/forwarding.hpp"

namespace waybill::api {

engine::Login watchers_login() {
  return {std::make_shared<engine::User>(engine::User{.tags = {"monitoring"}})};
}

operations::Gateway gateway_to(Server& server) {
  return [&server](const operations::ApiCaller& caller, operations::ApiRequest asked,
                   std::function<void(operations::ApiAnswer)> done) {
    const auto http =
        std::make_shared<LocalCall>([done = std::move(done)](const net::HttpResponse& response) {
          done({response.status, response.body.empty() ? nullptr : parse_own_json(response.body),
                !net::find_header(response.headers, incomplete_header)});
        });
    net::HttpRequest& request = http->request();
    request.method = std::move(asked.method);
    request.path = std::move(asked.path);
    request.path.insert(request.path.begin(), "api");
    request.query = std::move(asked.query);
    request.body = asked.body.is_null() ? "" : serialize_json(asked.body);
    request.peer.host = caller.address;
    server.handle_as(http, caller.user.empty()
                               ? watchers_login()
                               : server.engine().logins().by_name(caller.user, {caller.address}));
  };
}

}  // namespace waybill::api
