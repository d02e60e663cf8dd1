// The files in a bucket, for an administrator.
#include "api/call.hpp"
#include "api/handlers.hpp"
#include "files/service.hpp"

namespace waybill::api {
namespace {

Errc plain_code_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::not_found:
      return Errc::not_found;
    case ErrorCode::malformed_request:
    case ErrorCode::too_large:
      return Errc::malformed;
    default:
      return Errc::io;
  }
}

files::Service::Reply replier(const CallRef& call) {
  return [call](const Result<json::value>& answer) {
    if (!answer) {
      call->refuse({plain_code_of(answer.error().catalogued), answer.error().text});
    } else if (call->route().method != "GET") {
      call->commit(answer->is_null() ? 204 : 200, *answer);
    } else if (!answer->is_null()) {  // or else the file itself has been the answer
      call->respond(200, *answer);
    }
  };
}

}  // namespace

Result<> list_files(const CallRef& call) {
  call->server().files->list(call->request(), *call->parameter("name"), replier(call));
  return {};
}

Result<> show_file(const CallRef& call) {
  call->server().files->show(call->request(), *call->parameter("name"), *call->parameter("key"),
                             replier(call));
  return {};
}

Result<> download_file(const CallRef& call) {
  call->server().files->send({call, &call->http()}, *call->parameter("name"),
                             *call->parameter("key"), replier(call));
  return {};
}

Result<> upload_file(const CallRef& call) {
  if (!call->request().query.empty()) {
    return fail(Errc::malformed, "this call takes no parameters");
  }
  call->server().files->store({call, &call->http()}, *call->parameter("name"),
                              *call->parameter("key"), call->user().name, replier(call));
  return {};
}

Result<> delete_file(const CallRef& call) {
  call->server().files->remove(*call->parameter("name"), *call->parameter("key"), replier(call));
  return {};
}

}  // namespace waybill::api
