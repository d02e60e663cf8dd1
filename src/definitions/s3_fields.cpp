#include "definitions/s3_fields.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "definitions/bus_fields.hpp"
#include "definitions/pem.hpp"
#include "net/url.hpp"

namespace waybill::definitions {

bool is_plain_word(Bytes name) {
  return !name.starts_with('.') && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  });
}

std::string read_origin(Form& form, Bytes key) {
  const auto url = net::Url::parse(form.text(key));
  if (!url || url->target != "/" || !url->user.empty() || !url->password.empty()) {
    form.complain(key, "must be an address such as https://s3.example:9000, with no path");
    return {};
  }
  return fmt::format("{}://{}", url->is_secure ? "https" : "http", url->authority());
}

Item read_s3_access(Form& form) {
  Item s3{{"endpoint", read_origin(form, "endpoint")}};
  s3["region"] = form.name("region", "us-east-1");
  s3["bucket"] = form.name("bucket");
  for (const Bytes key : {"region", "bucket"}) {
    if (!is_plain_word(text_at(s3, key))) {
      form.complain(key, "may have only Latin letters, digits, '-', '_' and '.'");
    }
  }
  std::string prefix = form.name("prefix", "");
  prefix += prefix.empty() || prefix.ends_with('/') ? "" : "/";
  for (const Bytes step : {"//", "/./", "/../"}) {
    if (("/" + prefix).contains(step)) {
      form.complain("prefix", "may not start with '/', nor have an empty, '.' or '..' part");
    }
  }
  s3["prefix"] = prefix;
  s3["style"] = form.text("style", "path");
  if (s3["style"] != "path" && s3["style"] != "virtual-host") {
    form.complain("style", "must be path or virtual-host");
  }
  const Bytes access_key = spelling(form, "access-key", "access_key");
  s3["access_key"] = form.name(access_key);
  if (escape_controls(text_at(s3, "access_key")) != text_at(s3, "access_key")) {
    form.complain(access_key, "has a control character");
  }
  if (const Bytes key = spelling(form, "secret-key", "secret_key"); form.has(key)) {
    s3["secret_key"] = form.name(key);
  }
  if (form.has("ca")) {
    s3["ca"] = form.text("ca");
    form.check("ca", check_certificates(text_at(s3, "ca")));
  }
  s3["timeout"] = read_span(form, "timeout", "2m", 1h);
  return s3;
}

std::string text_or_empty(const Item& item, Bytes key) {
  return std::string(item.contains(key) ? text_at(item, key) : "");
}

std::optional<Duration> duration_at(const Item& item, Bytes key) {
  const auto time = parse_duration(text_or_empty(item, key));
  return time ? std::optional(*time) : std::nullopt;
}

S3Place place_of(const Item& s3) {
  const auto text = [&](Bytes key) { return text_or_empty(s3, key); };
  return {.endpoint = text("endpoint"),
          .public_endpoint = text(s3.contains("public_endpoint") ? "public_endpoint" : "endpoint"),
          .region = text("region"),
          .bucket = text("bucket"),
          .prefix = text("prefix"),
          .access_key = text("access_key"),
          .secret_key = text("secret_key"),
          .events_token = text("events_token"),
          .authorities = text("ca"),
          .is_virtual_host = text("style") == "virtual-host",
          .signed_for = duration_at(s3, "signed_for").value_or(Duration()),
          .timeout = duration_at(s3, "timeout").value(),
          .poll = duration_at(s3, "poll")};
}

void keep_s3_secrets(Item& item, const Item* current, std::span<const Bytes> secrets) {
  json::value* s3 = item.if_contains("s3");
  const json::value* before = current != nullptr ? current->if_contains("s3") : nullptr;
  for (const Bytes key : s3 != nullptr ? secrets : std::span<const Bytes>()) {
    if (json::value& secret = s3->as_object()[key]; secret.is_null() || secret == hidden_secret) {
      secret = before != nullptr ? text_at(before->as_object(), key) : "";
    }
  }
}

void hide_s3_secrets(Item& item, std::span<const Bytes> secrets) {
  json::value* s3 = item.if_contains("s3");
  for (const Bytes key : s3 != nullptr ? secrets : std::span<const Bytes>()) {
    if (json::value* secret = s3->as_object().if_contains(key);
        secret != nullptr && *secret != "") {
      *secret = hidden_secret;
    }
  }
}

}  // namespace waybill::definitions
