// How a call passes from a cluster's main engine to another, and how its answer comes back. Each is
// a line of JSON and then a body. The engine's thread only.
#pragma once

#include "api/call.hpp"

namespace waybill::api {

// In a relayed answer: what the main engine must put into the audit log.
inline constexpr Bytes audit_header = "Audit";

// It has the caller's name, but neither its password nor its cookie.
std::string question_for(const Call& call, const Brief& brief, Bytes body = {});

// Runs the call that the question stands for. An empty question gets an empty 204.
void answer_question(Server& server, Bytes question,
                     std::function<void(Result<std::string>)> reply);

net::HttpResponse read_answer(std::string answer);

}  // namespace waybill::api
