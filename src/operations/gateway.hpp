// A way into the HTTP API from inside the process, with its rights and its audit log. The engine's
// thread only.
#pragma once

#include <functional>
#include <map>

#include "definitions/json.hpp"

namespace waybill::operations {

struct ApiRequest {
  std::vector<std::string> path;  // below /api/, and not escaped
  std::map<std::string, std::string, std::less<>> query;
  std::string method = "GET";
  json::value body;
};

struct ApiAnswer {
  bool is_success() const { return status / 100 == 2; }

  unsigned status = 0;
  json::value body;
  bool is_whole = true;  // every part of a cluster has had its say
};

struct ApiCaller {
  std::string user;     // with none, it is the broker itself, which may only look
  std::string address;  // for the audit log
};

// The last is called once, at once or later.
using Gateway = std::function<void(const ApiCaller&, ApiRequest, std::function<void(ApiAnswer)>)>;

}  // namespace waybill::operations
