// A kind of connector, such as a folder. Each is a line in all_kinds(). The engine's thread only.
#pragma once

#include "bus/bus.hpp"
#include "connectors/settings.hpp"
#include "definitions/bus_fields.hpp"

namespace waybill::connectors {

class Inlet;
class Source;

// What a connector is made from. Only the bus and the local settings outlast the call.
struct Site {
  bus::Bus& bus;
  const Settings& local;
  Bytes system;                  // its address
  const json::object& settings;  // as its kind has read them, with their secrets
};

struct Kind {
  // It checks the settings and gives them in canonical form: keys with underscores, and defaults
  // filled in. It must be able to read that form too. A key that it does not ask for is refused.
  // With definitions::read_pace() or an endpoint's keys, a recipient gets parallel calls.
  using Read = json::object (*)(Form& form);

  Bytes name;

  // Null for a way that it does not go. Making one must not block or fail: what is wrong shows
  // when it is used.
  Read read_recipient = nullptr;
  std::unique_ptr<bus::Recipient> (*make_recipient)(const Site& site) = nullptr;
  Read read_source = nullptr;
  std::unique_ptr<Source> (*make_source)(const Site& site, Inlet& inlet) = nullptr;

  // Its settings start from definitions::read_endpoint_keys(), and have an endpoint's secrets.
  bool has_endpoint = false;
  // Other secrets: keys of texts, which `Read` leaves out unless they are given. They are shown
  // hidden. One that is left out or hidden is kept while the `address_keys` stay the same, and is
  // otherwise empty.
  std::vector<Bytes> secrets;
  std::vector<Bytes> address_keys;

  // Its sources use Inlet::cursor(), so two in one system need a `name` each.
  bool keeps_cursor = false;
  // Whether this machine allows the settings. It may be null.
  Result<> (*check_allowed)(const json::object& settings, const Settings& local) = nullptr;
};

const Kind& amqp_bridge();
const Kind& folder();
const Kind& mail();
const Kind& odata();
const Kind& postgresql();
const Kind& program();
const Kind& publication();
const Kind& soap();
// A system's own `publication`, which is a recipient too.
json::object read_whole_publication(Form& form);

std::span<const Kind* const> all_kinds();

// A duration that definitions::read_span() has read.
Duration span_at(const json::object& settings, Bytes key);

}  // namespace waybill::connectors
