// Where the log and the trace log are sent. Any thread.
#pragma once

#include <optional>

#include "base/clock.hpp"
#include "net/loop.hpp"
#include "net/url.hpp"

namespace waybill::shipping {

struct Receiver {
  enum class Kind : uint8_t { gelf_udp, gelf_tcp, elasticsearch };

  // As its section of the configuration has it.
  Bytes name() const { return kind == Kind::elasticsearch ? "elasticsearch" : "graylog"; }

  // An error quotes nothing of the text, which may hold a password.
  Result<> set_gelf_url(Bytes text);
  Result<> set_elasticsearch_url(Bytes text);

  Kind kind = Kind::gelf_udp;
  net::Url url;             // no host: it is not configured
  std::string authorities;  // PEM text, in place of the machine's
  bool takes_trace = false;
  size_t trace_buffer = 16 * mib;

  // Elasticsearch's.
  std::optional<net::Tunnel> proxy;
  std::string api_key;
  std::string index = "waybill";
  bool is_daily = true;
};

}  // namespace waybill::shipping
