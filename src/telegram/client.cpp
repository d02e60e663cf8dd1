#include "telegram/client.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/random.hpp"
#include "link/health.hpp"
#include "net/proxy_choice.hpp"

namespace waybill::telegram {
namespace {

// A page of updates, each with a full message.
constexpr size_t largest_answer = 4 * mib;
constexpr int64_t longest_pause_s = 3600;

std::string as_form_data(const Request& request, Bytes boundary) {
  constexpr Bytes start = "--{}\r\nContent-Disposition: form-data; name=\"{}\"{}\r\n\r\n{}\r\n";
  std::string body;
  for (const auto& [name, value] : request.fields) {
    body +=
        fmt::format(start, boundary, Bytes(name), "",
                    value.is_string() ? std::string(value.get_string()) : serialize_json(value));
  }
  body += fmt::format(start, boundary, "photo",
                      "; filename=\"chart.png\"\r\nContent-Type: image/png", request.photo);
  return body + fmt::format("--{}--\r\n", boundary);
}

}  // namespace

Client::Client(net::Loop& loop, const definitions::TelegramBot& bot) : token_(bot.token) {
  const net::Url url = net::Url::parse(bot.api_url).value();
  prefix_ = fmt::format("{}/bot{}/", url.target == "/" ? "" : url.target, bot.token);
  const auto proxy = bot.proxy.empty() ? net::ProxyChoice() : net::ProxyChoice::of(bot.proxy);
  http_ = net::HttpClient::make(loop, url, {.proxy = proxy.value().for_url(url)});
}

void Client::call(const Request& request, Done done) {
  const bool is_form = !request.photo.empty();
  const std::string boundary = random_token();
  const net::HttpHeaders headers{
      {"Content-Type", is_form ? "multipart/form-data; boundary=" + boundary : "application/json"}};
  http_->send({.method = "POST",
               .target = prefix_ + request.method,
               .headers = &headers,
               .body = is_form ? as_form_data(request, boundary) : serialize_json(request.fields),
               .max_body_size = largest_answer,
               .timeout = request.timeout},
              [this, done = std::move(done)](const net::HttpOutcome& got) { done(read(got)); });
}

Outcome Client::read(const net::HttpOutcome& outcome) const {
  if (!outcome) {
    return std::unexpected(Refusal{.words = outcome.error().text});
  }
  const json::value answer = parse_json(outcome->body).value_or(nullptr);
  if (link::said_at(answer, "ok") == true) {
    return link::said_at(answer, "result");
  }
  std::string words = link::said_text(answer, "description");
  boost::replace_all(words, token_, "(hidden)");
  const json::value& parameters = link::said_at(answer, "parameters");
  if (const json::value& moved = link::said_at(parameters, "migrate_to_chat_id");
      moved.is_int64()) {
    words += fmt::format("; its id is now {}", moved.get_int64());
  }
  const int64_t pause = std::min(link::said_number(parameters, "retry_after"), longest_pause_s);
  return std::unexpected(
      Refusal{outcome->status,
              fmt::format("{} {}", outcome->status,
                          words.empty() ? "from something that is not the Bot API" : words),
              pause * 1s});
}

}  // namespace waybill::telegram
