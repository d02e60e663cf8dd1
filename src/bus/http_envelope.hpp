// The envelope in HTTP headers. The engine's thread only.
//
// A value leaves with each byte outside printable ASCII, each `%`, and a space at either end as
// %XX. One that arrives is decoded only if it holds such an escape, so raw UTF-8 and "a%20b" stay
// as they are.
#pragma once

#include "bus/settings.hpp"
#include "engine/bus_port.hpp"
#include "net/http.hpp"

namespace waybill::bus {

using net::HttpHeaders;

std::string to_header_value(Bytes text);
std::string from_header_value(Bytes value);

class HttpEnvelope {
 public:
  HttpEnvelope(const Settings& settings, Bytes prefix) : settings_(settings), prefix_(prefix) {}

  // A stored header's name in this installation.
  std::string name_of(Bytes stored) const;
  // The decoded value of the first header of that name, whatever its letter case.
  std::optional<std::string> find(const HttpHeaders& headers, Bytes stored) const;

  // Whether a header of this name is part of the envelope.
  bool is_field(Bytes name) const;

  enum class Encoded : bool { no, yes };
  // As a message's encoded properties: the envelope, Content-Type and Content-Encoding.
  Result<std::string> properties_of(const HttpHeaders& headers, Encoded encoded) const;
  // Appends the envelope, Content-Encoding and the attempt's number. Returns the content type,
  // which is never empty and is safe in a header.
  std::string write(const Message& message, HttpHeaders& headers) const;

  // What a recipient says in the error convention. Nothing unless it gives a code, or
  // `has_failed` by its status.
  struct Complaint {
    engine::Failure failure;
    std::optional<bool> can_retry_help;
  };
  std::optional<Complaint> complaint_in(const HttpHeaders& headers, bool has_failed = false) const;

 private:
  bool is_declared(Bytes name) const;

  const Settings& settings_;
  const std::string prefix_;
};

}  // namespace waybill::bus
