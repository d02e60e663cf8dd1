#include "bus/hook_senders.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/random.hpp"
#include "bus/envelope_check.hpp"

namespace waybill::bus {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

constexpr Bytes signature_prefix = "sha256=";

// The names of its headers.
struct Sender {
  Bytes signature;
  Bytes event;
  Bytes delivery;
  // Of those that the message gets. No other does, since some would be orders to the broker.
  Bytes prefix;
};

// In the order of Hook::Verify.
constexpr std::array<Sender, 3> senders{{
    {"x-hub-signature-256", "x-github-event", "x-github-delivery", "x-github-"},
    {"x-hub-signature", "", "x-atlassian-webhook-identifier", "x-atlassian-webhook-"},
    {"", "x-webhook-event", "x-webhook-id", "x-webhook-"},
}};

const Sender& sender_of(const Hook& hook) {
  return senders.at(std::to_underlying(hook.verify));
}

const unsigned char* unsigned_data(Bytes bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

// By their digests, so that the time does not tell the secret's length either.
bool is_same_secret(Bytes one, Bytes other) {
  Digest first{};
  Digest second{};
  SHA256(unsigned_data(one), one.size(), first.data());
  SHA256(unsigned_data(other), other.size(), second.data());
  return CRYPTO_memcmp(first.data(), second.data(), first.size()) == 0;
}

Bytes text_in(const net::HttpRequest& request, Bytes header) {
  return request.header(header).value_or("");
}

// Jira has it only in the body.
std::string event_of(const Hook& hook, const net::HttpRequest& request, Bytes body) {
  if (hook.verify != Hook::Verify::jira) {
    return std::string(text_in(request, sender_of(hook).event));
  }
  const auto document = parse_json(body);
  return document ? Form(*document).text("webhookEvent", "") : "";
}

TableWriter headers_of(const Sender& sender, const net::HttpRequest& request) {
  TableWriter headers;
  for (const auto& [given_name, value] : request.headers) {
    const std::string name = boost::to_lower_copy(given_name);
    const bool is_proof =
        name.contains("token") || name.contains("secret") || name.contains("signature");
    if (name.starts_with(sender.prefix) && !is_proof && name.size() <= UINT8_MAX) {
      headers.text(name, value);
    }
  }
  return headers;
}

}  // namespace

bool has_token_of(const Hook& hook, const net::HttpRequest& request) {
  constexpr Bytes bearer = "bearer ";
  const Bytes authorization = text_in(request, "Authorization");
  const bool is_bearer = starts_in_any_case(authorization, bearer);
  const auto in_query = request.query.find("token");
  const std::array<Bytes, 3> shown{is_bearer ? authorization.substr(bearer.size()) : "",
                                   text_in(request, "X-Webhook-Token"),
                                   in_query != request.query.end() ? Bytes(in_query->second) : ""};
  const bool matches =
      std::ranges::any_of(shown, [&](Bytes token) { return is_same_secret(token, hook.secret); });
  return hook.verify == Hook::Verify::token && !hook.secret.empty() && matches;
}

bool bears_signature(const net::HttpRequest& request) {
  return std::ranges::any_of(senders, [&](const Sender& sender) {
    return text_in(request, sender.signature).starts_with(signature_prefix);
  });
}

bool is_signed_for(const Hook& hook, const net::HttpRequest& request, Bytes body) {
  Digest digest{};
  const bool is_computed =
      HMAC(EVP_sha256(), hook.secret.data(), static_cast<int>(hook.secret.size()),
           unsigned_data(body), body.size(), digest.data(), nullptr) != nullptr;
  const bool matches =
      is_same_secret(text_in(request, sender_of(hook).signature),
                     fmt::format("{}{:02x}", signature_prefix, fmt::join(digest, "")));
  return is_computed && !hook.secret.empty() && matches;
}

Result<HookMessage> message_for(const Hook& hook, const net::HttpRequest& request,
                                std::string body) {
  const std::string event = event_of(hook, request, body);
  const Bytes delivery = text_in(request, sender_of(hook).delivery);
  HookMessage message{.routing_key = hook.routing_key.value_or(event.empty() ? hook.name : event),
                      .id = delivery.empty() ? random_uuid() : std::string(delivery),
                      .body = std::move(body)};
  struct Text {
    Property property;
    Bytes meaning;
    Bytes value;
  };
  const std::array<Text, 5> texts{{
      {Property::content_type, "Content-Type", text_in(request, "Content-Type")},
      {Property::content_encoding, "Content-Encoding", text_in(request, "Content-Encoding")},
      {Property::message_id, "the delivery's id", message.id},
      {Property::type, "the event's name", event},
      {Property::app_id, "the hook's name", hook.name},
  }};
  Properties properties;
  for (const auto& [property, meaning, value] : texts) {
    if (value.size() > UINT8_MAX) {
      return fail(Errc::malformed, "{} is longer than 255 bytes", meaning);
    }
    if (!value.empty()) {
      properties.set(property, value);
    }
  }
  const TableWriter headers = headers_of(sender_of(hook), request);
  properties.set(Property::headers, headers.bytes());
  properties.set(Property::delivery_mode, "\2");
  message.properties = properties.encode();
  return message;
}

}  // namespace waybill::bus
