// What the bus's kinds share: how their fields are read, their queues, and their endpoints. The
// engine's thread only.
#pragma once

#include "definitions/endpoint.hpp"
#include "definitions/kind.hpp"

namespace waybill::definitions {

// Whichever spelling of a key the form has.
Bytes spelling(Form& form, Bytes dashed, Bytes underscored);

// An error in the value under `key`, whose pointer starts at that value.
void take_within(Form& form, Bytes key, const Error& error);
// Reads the object under `key`, if the form has one, as a strict form of its own.
void read_within(Form& form, Bytes key, Item (*read)(Form&), Item& into);

// A list's items, or else the value itself.
std::span<const json::value> one_or_many(const json::value& value);
Error fault_in_list(const json::value& list, size_t index, const Error& error);

// A text or a list of them, where a whole number counts as a text. `check` sees each.
using TextCheck = Result<> (*)(Bytes text);
json::array read_list(Form& form, Bytes key, TextCheck check = nullptr);
Result<std::string> as_text(const json::value& value);

// Of a group or a route, and the least that an address must be.
Result<> check_plain_name(Bytes name);
Result<> check_address(Bytes address);
// An address, one with `*`, or "group:NAME".
Result<> check_systems_pattern(Bytes pattern);
bool is_one_address(Bytes pattern);

// As it was written.
std::string read_span(Form& form, Bytes key, Bytes fallback, Duration most);

// "id", "content", or empty.
std::string read_deduplicate(Form& form);
engine::Deduplicate deduplicate_of(const Item& item);

// The virtual host of the bus, and the retry policy if the item names one.
std::vector<Reference> common_needs(const Item& item);

// Those that an item of the kind `routes` needs.
std::vector<std::string> queues_of_route(const Item& item);
// Those that it has, in order of name: also what earlier definitions have left to be drained.
std::vector<const engine::Queue*> open_queues_of_route(engine::Engine& engine, const Item& item);
Result<> check_bus_queue_is_empty(engine::Engine& engine, Bytes name);

// What is shown in place of an endpoint's secret. Given back, it stands for that secret.
inline constexpr const char* hidden_secret = "(hidden)";

// In canonical form, but for the secrets that it does not give.
Result<json::object> read_endpoint(const json::value& value);
// The same among other keys, so the caller finishes the form.
json::object read_endpoint_keys(Form& form);
// Takes those from the first of the `earlier` ones that has its URL, and checks what needs them.
Result<> complete_endpoint(json::object& endpoint, std::span<const json::object* const> earlier);
// The same for the one under `key`, if there is one, from its place in the `current` item, if any.
Result<> complete_endpoint_at(Bytes key, Item& item, const Item* current);
void hide_endpoint_secrets(json::object& endpoint);
Endpoint endpoint_of(const json::object& item);

// An endpoint's `consumers` and `rate`, for other recipients. Without them, one call at a time.
void read_pace(Form& form, json::object& into);
Pace pace_in(const json::object& item);

}  // namespace waybill::definitions
