#include "console/pages.hpp"

#include <fmt/core.h>

#include "console/bundle.hpp"
#include "storage/format.hpp"

namespace waybill::console {
namespace {

constexpr const char* policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors ";

bool is_front_page(const net::HttpRequest& request) {
  return request.path.empty() || (request.path.size() == 1 && request.path.front().empty());
}

std::optional<File> file_for(const net::HttpRequest& request) {
  if (is_front_page(request)) {
    return find_file("index.html");
  }
  return request.path.size() == 2 ? find_file(request.path.back()) : std::nullopt;
}

bool takes_gzip(const net::HttpRequest& request) {
  std::string accepted(request.header("Accept-Encoding").value_or(""));
  std::erase(accepted, ' ');
  const size_t start = std::min(accepted.find("gzip"), accepted.size());
  const Bytes coding = Bytes(accepted).substr(start, accepted.find(',', start) - start);
  // A weight of zero is a refusal.
  return coding == "gzip" || coding.find_first_of("123456789") != Bytes::npos;
}

}  // namespace

bool is_for_the_console(const net::HttpRequest& request) {
  return is_front_page(request) || request.path.front() == "console";
}

void serve(net::HttpCall& http, bool has_mini_app) {
  const net::HttpRequest& request = http.request();
  const auto file = file_for(request);
  if (!file) {
    http.respond({404, "Not Found\n", "text/plain"});
    return;
  }
  if (request.method != "GET" && request.method != "HEAD") {
    http.respond({.status = 405, .headers = {{"Allow", "GET, HEAD"}}});
    return;
  }
  const bool is_gzipped = takes_gzip(request);
  const Bytes content = is_gzipped ? file->gzipped : file->plain;
  const std::string tag = fmt::format("\"{:x}\"", storage::checksum(content));
  const bool may_be_framed = has_mini_app && request.query.contains("telegram");
  const Bytes ancestors = may_be_framed ? "https://web.telegram.org" : "'none'";
  // A browser asks each time, so an upgraded broker never runs an old script.
  net::HttpResponse response{
      .content_type = std::string(file->type),
      .headers = {{"ETag", tag},
                  {"Cache-Control", "no-cache"},
                  {"Vary", "Accept-Encoding"},
                  {"Content-Security-Policy", fmt::format("{}{}", policy, ancestors)},
                  {"Referrer-Policy", "same-origin"}}};
  if (request.header("If-None-Match").value_or("").contains(tag)) {
    response.status = 304;
  } else {
    response.body = content;
    if (is_gzipped) {
      response.headers.emplace_back("Content-Encoding", "gzip");
    }
  }
  http.respond(std::move(response));
}

}  // namespace waybill::console
