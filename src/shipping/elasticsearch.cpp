// The bulk API of Elasticsearch and OpenSearch. Each document has an id, so that one which is sent
// again is stored once.
#include <boost/json/parse.hpp>
#include <fmt/chrono.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "net/http_client.hpp"
#include "shipping/carrier.hpp"

namespace waybill::shipping {
namespace {

namespace json = boost::json;

constexpr Bytes bulk_target = "/_bulk?filter_path=items.*.status,items.*.error.type";

const json::value* find_at(const json::value& whole, Bytes pointer) {
  boost::system::error_code missing;
  return whole.find_pointer(pointer, missing);
}

// Only its type, since its reason may quote a document or the login.
std::string describe_failure(int64_t status, const json::value& answer) {
  const json::value* type = find_at(answer, "/error/type");
  return type != nullptr && type->is_string()
             ? fmt::format("{} {}", status, cut_between_characters(type->get_string(), 100))
             : fmt::to_string(status);
}

class Elasticsearch final : public Carrier {
 public:
  Elasticsearch(net::Loop& loop, const Receiver& receiver)
      : receiver_(receiver),
        client_(net::HttpClient::make(loop, receiver.url,
                                      {.tls = {receiver.authorities}, .proxy = receiver.proxy})) {
    const net::Url& url = receiver.url;
    target_ = url.target.substr(0, url.target.find_last_not_of('/') + 1).append(bulk_target);
    if (!receiver.api_key.empty()) {
      headers_.emplace_back("Authorization", "ApiKey " + receiver.api_key);
    } else if (!url.user.empty()) {
      headers_.emplace_back("Authorization", net::basic_login(url.user, url.password));
    }
  }

  // `create` is the one action that both indices and data streams take.
  Result<std::string> pack(Source source, Bytes line) override {
    std::string document(line);
    if (source == Source::trace) {
      const size_t colon = line.rfind(':');  // it ends with its timestamp
      const auto ms = parse_number<int64_t>(line.substr(colon + 1, line.size() - colon - 2));
      if (!ms) {
        return fail(Errc::malformed, "a line has no timestamp");
      }
      document.insert(1, fmt::format(R"("@timestamp":"{:%FT%T}.{:03}Z",)", fmt::gmtime(*ms / 1000),
                                     *ms % 1000));
    }
    const Bytes time = Bytes(document).substr(Bytes(R"({"@timestamp":")").size());
    const std::string day =
        fmt::format("-{}.{}.{}", time.substr(0, 4), time.substr(5, 2), time.substr(8, 2));
    return fmt::format("{{\"create\":{{\"_index\":\"{}-{}{}\",\"_id\":\"{}{:011x}\"}}}}\n{}\n",
                       receiver_.index, name_of(source), receiver_.is_daily ? day : "", run_,
                       ++last_number_, document);
  }

  void send(Items items, Done done) override {
    items_ = std::move(items);
    const size_t count = std::min(items_.size(), most_items_);
    std::string body;
    for (const std::string& item : std::span(items_).first(count)) {
      body.append(item);
    }
    client_->send(
        {.method = "POST",
         .target = target_,
         .headers = &headers_,
         .body = body,
         .max_body_size = 4 * mib,
         .timeout = patience},
        [this, count, done = std::move(done)](const net::HttpOutcome& answer) {
          done(answer ? judge(*answer, count) : Outcome{std::move(items_), answer.error().text});
        });
  }

 private:
  // The first `count` items were sent.
  Outcome judge(const net::HttpAnswer& answer, size_t count) {
    boost::system::error_code not_json;
    const json::value said = json::parse(answer.body, not_json);
    const std::string failure = "it answered " + describe_failure(answer.status, said);
    if (answer.status == 413 && count > 1) {
      most_items_ = count / 2;
      return {std::move(items_)};
    }
    Outcome outcome;
    const json::value* results = find_at(said, "/items");
    if (answer.status == 413) {
      outcome = {.refused = 1, .refusal = failure};
      most_items_ = SIZE_MAX;
    } else if (!answer.is_success()) {
      return {std::move(items_), failure};
    } else if (results == nullptr || !results->is_array() || results->get_array().size() != count) {
      return {std::move(items_), "its answer is not that of the bulk API"};
    } else {
      for (size_t at = 0; at < count; ++at) {
        judge_item(results->get_array()[at], items_[at], outcome);
      }
    }
    std::ranges::move(std::span(items_).subspan(count), std::back_inserter(outcome.again));
    items_.clear();
    return outcome;
  }

  // A conflict means that an earlier try has stored it.
  static void judge_item(const json::value& result, std::string& item, Outcome& outcome) {
    const json::value* number = find_at(result, "/create/status");
    const int64_t status = number != nullptr && number->is_int64() ? number->get_int64() : 0;
    if (status / 100 == 2 || status == 409) {
      return;
    }
    const json::value* created = find_at(result, "/create");
    const std::string failure =
        "it answered " + describe_failure(status, created != nullptr ? *created : result);
    if (status == 429 || status >= 500) {
      outcome.again.push_back(std::move(item));
      outcome.trouble = failure;
    } else {
      ++outcome.refused;
      outcome.refusal = failure;
    }
  }

  const Receiver& receiver_;
  const std::unique_ptr<net::HttpClient> client_;
  std::string target_;
  net::HttpHeaders headers_{{"Content-Type", "application/x-ndjson"}};
  const std::string run_ = random_token();
  uint64_t last_number_ = 0;
  size_t most_items_ = SIZE_MAX;  // in one request
  Items items_;
};

}  // namespace

std::unique_ptr<Carrier> elasticsearch_bulk(net::Loop& loop, const Receiver& receiver) {
  return std::make_unique<Elasticsearch>(loop, receiver);
}

}  // namespace waybill::shipping
