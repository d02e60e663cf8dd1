// How GitHub, Jira and other senders of webhooks prove who they are, and how they describe an
// event. Any thread.
#pragma once

#include "definitions/hooks.hpp"
#include "net/http.hpp"

namespace waybill::bus {

using definitions::Hook;

// These two need no body. The second does not say whether the signature is right.
bool has_token_of(const Hook& hook, const net::HttpRequest& request);
bool bears_signature(const net::HttpRequest& request);
// It takes as long for a hook that is not signed for at all.
bool is_signed_for(const Hook& hook, const net::HttpRequest& request, Bytes body);

struct HookMessage {
  std::string routing_key;
  std::string properties;
  std::string id;
  std::string body;
};

Result<HookMessage> message_for(const Hook& hook, const net::HttpRequest& request,
                                std::string body);

}  // namespace waybill::bus
