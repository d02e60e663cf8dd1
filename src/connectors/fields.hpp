// The envelope as connectors spell it: in lower case and without the prefix, as in "data-type",
// with "content-type" and "content-encoding" among the rest. The engine's thread only.
#pragma once

#include "bus/bus.hpp"

namespace waybill::connectors {

using Fields = std::map<std::string, std::string, std::less<>>;

// Of a message for a recipient, with "attempt".
Fields fields_of(const bus::Bus& bus, const Message& message);
// Of an HTTP request or answer.
Fields fields_in(const bus::Bus& bus, const net::HttpHeaders& headers);
// As the encoded properties of a message to send.
Result<std::string> properties_of(const bus::Bus& bus, const Fields& fields);
// Well-formed properties, with those of the fields that they lack.
std::string completed(const bus::Bus& bus, Bytes properties, const Fields& fields);

// Empty if there is none.
Bytes field(const Fields& fields, Bytes name);
// For a recipient that would not understand the bus's `error` reports. It fails on one, saying
// what that reports.
Result<> check_is_no_report(const Fields& fields);

// A text in which "{data-type}" stands for that field, and "{{" and "}}" for braces. `value` is
// asked for each name. It fails on a brace that is out of place.
Result<std::string> fill_in(Bytes pattern, const std::function<std::string(Bytes name)>& value);

// A verdict other than `delivered`, with words that are fit to show.
bus::Verdict failed(bus::Verdict::Is is, std::string words,
                    std::optional<bool> can_retry_help = {});

}  // namespace waybill::connectors
