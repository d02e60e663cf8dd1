#include "shipping/settings.hpp"

#include "base/pattern.hpp"
#include "net/proxy_choice.hpp"

namespace waybill::shipping {

Result<> Receiver::set_gelf_url(Bytes text) {
  static const Pattern form = Pattern::compile(R"(^(udp|tcp|tls)://[^/?#@]+:\d+/?\z)").value();
  const auto parsed = net::Url::parse(
      form.matches(text) ? fmt::format("http{}", text.substr(text.find(':'))) : std::string());
  if (!parsed) {
    return fail(Errc::malformed,
                R"(it must be udp://, tcp:// or tls:// with a host and a port, such as )"
                R"("tcp://graylog.example:12201")");
  }
  kind = text.starts_with("udp") ? Kind::gelf_udp : Kind::gelf_tcp;
  url = *parsed;
  url.is_secure = text.starts_with("tls");
  return {};
}

Result<> Receiver::set_elasticsearch_url(Bytes text) {
  const auto parsed = net::Url::parse(text);
  WAYBILL_TRY(parsed);
  if (parsed->target.contains('?')) {
    return fail(Errc::malformed, "it must have no query");
  }
  const auto proxies = net::ProxyChoice::from_environment();
  WAYBILL_TRY(proxies);
  kind = Kind::elasticsearch;
  url = *parsed;
  proxy = proxies->for_url(url);
  return {};
}

}  // namespace waybill::shipping
