// `waybill publish`.
#include <algorithm>
#include <array>

#include "base/encodings.hpp"
#include "base/text.hpp"
#include "remote/api.hpp"
#include "remote/files.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

constexpr auto property_names = std::to_array<std::string_view>(
    {"content_type", "content_encoding", "priority", "correlation_id", "reply_to", "expiration",
     "message_id", "timestamp", "type", "user_id", "app_id"});

Result<json::object> read_properties(const Publication& publication) {
  json::object properties;
  properties["delivery_mode"] = publication.transient ? 1 : 2;
  for (const std::string& pair : publication.properties) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      return fail(Errc::malformed, "'{}' must be written KEY=VALUE", pair);
    }
    std::string name = pair.substr(0, equals);
    std::ranges::replace(name, '-', '_');
    const std::string text = pair.substr(equals + 1);
    if (const std::string_view known = nearest(name, property_names); known != name) {
      return fail(Errc::malformed, "there is no property '{}'; the nearest is '{}'", name, known);
    }
    if (name != "priority" && name != "timestamp") {
      properties[name] = text;
    } else if (const auto number = parse_number<uint64_t>(text)) {
      properties[name] = *number;
    } else {
      return fail(Errc::malformed, "{} must be a whole number", name);
    }
  }
  auto headers = read_pairs(publication.headers);
  WAYBILL_TRY(headers);
  if (!headers->empty()) {
    properties["headers"] = *headers;
  }
  return properties;
}

class Publisher {
 public:
  Publisher(Api& api, const Options& options, const Publication& publication,
            json::object properties)
      : api_(api),
        publication_(publication),
        exchange_(publication.exchange.empty() ? "amq.default" : publication.exchange),
        path_(path_of({"exchanges", options.vhost_or_default(), exchange_, "publish"})) {
    message_.emplace_object()["routing_key"] = publication.routing_key;
    message_.get_object()["properties"] = std::move(properties);
    message_.get_object()["payload_encoding"] = "base64";
  }

  uint64_t published() const { return published_; }

  Result<> run() {
    if (publication_.body) {
      return send(*publication_.body);
    }
    auto input = Input::open(publication_.file);
    WAYBILL_TRY(input);
    if (publication_.lines) {
      return send_lines(*input);
    }
    auto body = input->read_all(max_body_size);
    WAYBILL_TRY(body);
    return send(*body);
  }

 private:
  Result<> send_lines(Input& input) {
    Progress progress;
    while (true) {
      auto line = input.read_line(max_body_size);
      WAYBILL_TRY(line);
      if (!*line) {
        return {};
      }
      std::string_view body = **line;
      if (published_ == 0 && body.starts_with(byte_order_mark)) {
        body.remove_prefix(byte_order_mark.size());
      }
      if (const Result<> sent = send(body); !sent) {
        return fail(sent.error().code, "{}:{}: {} ({} published before it)", input.name(),
                    published_ + 1, sent.error().text, counted(published_, "message"));
      }
      progress.show("Published " + counted(published_, "message"));
    }
  }

  Result<> send(std::string_view body) {
    message_.get_object()["payload"] = to_base64(body);
    auto answer = api_.post(path_, message_);
    WAYBILL_TRY(answer);
    if (field(*answer, "routed") != json::value(true)) {
      return fail(Errc::precondition_failed,
                  "no queue took the message: exchange '{}' has no route for the key '{}'",
                  exchange_, publication_.routing_key);
    }
    ++published_;
    return {};
  }

  Api& api_;
  const Publication& publication_;
  std::string exchange_;
  std::string path_;
  json::value message_;
  uint64_t published_ = 0;
};

}  // namespace

Result<> publish(const Options& options, const Publication& publication) {
  auto properties = read_properties(publication);
  WAYBILL_TRY(properties);
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  Publisher publisher(*api, options, publication, std::move(*properties));
  WAYBILL_TRY(publisher.run());
  return print(options.json ? fmt::format("{{\"published\": {}}}\n", publisher.published()) : "");
}

}  // namespace waybill::remote
