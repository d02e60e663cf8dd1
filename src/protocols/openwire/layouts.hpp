// OpenWire's commands and the objects inside them, as one table of their fields in the order of the
// wire. The decoder and the encoder both walk it. Any thread.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <utility>

namespace waybill::openwire {

inline constexpr int oldest_version = 9;
inline constexpr int newest_version = 12;

enum class Type : uint8_t {
  null = 0,
  wire_format = 1,
  broker_info = 2,
  connection_info = 3,
  session_info = 4,
  consumer_info = 5,
  producer_info = 6,
  transaction_info = 7,
  destination_info = 8,
  remove_subscription = 9,
  keep_alive = 10,
  shutdown = 11,
  remove = 12,
  control = 14,
  flush = 15,
  connection_error = 16,
  consumer_control = 17,
  connection_control = 18,
  producer_ack = 19,
  pull = 20,
  dispatch = 21,
  ack = 22,
  message = 23,
  bytes_message = 24,
  map_message = 25,
  object_message = 26,
  stream_message = 27,
  text_message = 28,
  blob_message = 29,
  response = 30,
  exception_response = 31,
  queue = 100,
  topic = 101,
  temporary_queue = 102,
  temporary_topic = 103,
  message_id = 110,
  local_transaction = 111,
  xa_transaction = 112,
  connection_id = 120,
  session_id = 121,
  consumer_id = 122,
  producer_id = 123,
  broker_id = 124,
  throwable = 127,  // Waybill's own number: the wire gives it none
};

constexpr bool is_message(Type type) {
  return type >= Type::message && type <= Type::blob_message;
}

// The fields that Waybill reads or writes. One name serves every layout that has such a field.
// clang-format off
enum class Name : uint8_t {
  unused, command_id, wants_response, request_id, magic, version, properties, text, value, session,
  connection, consumer, producer, destination, transaction, message, message_id, first_id, count,
  operation, client_id, user, password, is_reconnect, is_browser, prefetch, selector, subscription,
  no_local, is_exclusive, priority, window, object, sequence, broker_sequence, timeout, close,
  exception, exception_class, original_destination, group, group_sequence, correlation_id,
  is_persistent, expiration, reply_to, timestamp, jms_type, content, is_compressed, redeliveries,
  arrived, left, is_first_of_group, broker, broker_name, end
};
// clang-format on

enum class Form : uint8_t {
  flag,
  int8,
  int32,
  int64,
  text,
  bytes,
  magic,      // eight bytes
  object,     // with its type in front
  cached,     // an object, or its number in the cache
  array,      // of objects
  throwable,  // a class name and a text
};

struct Slot {
  Form form = Form::flag;
  Name name = Name::unused;
  uint8_t since = 0;  // the first version that has it
};

struct Layout {
  static constexpr size_t max_size = 35;
  static constexpr uint8_t absent = UINT8_MAX;

  constexpr Layout() { positions.fill(absent); }
  constexpr Layout(std::initializer_list<Slot> own) : Layout(Layout(), own) {}
  constexpr Layout(const Layout& base, std::initializer_list<Slot> own) : Layout(base) {
    for (const Slot& slot : own) {
      positions[std::to_underlying(slot.name)] = size;
      slots[size++] = slot;
    }
  }

  uint8_t size = 0;  // zero for a type that is not known
  std::array<Slot, max_size> slots{};
  std::array<uint8_t, std::to_underlying(Name::end)> positions{};
};

// clang-format off
consteval std::array<Layout, 128> make_layouts() {
  using enum Form;
  using N = Name;
  std::array<Layout, 128> all{};
  const auto of = [&](Type type) -> Layout& { return all[std::to_underlying(type)]; };

  of(Type::queue) = of(Type::topic) = of(Type::temporary_queue) = of(Type::temporary_topic) =
      of(Type::connection_id) = of(Type::broker_id) = {{text, N::text}};
  of(Type::session_id) = {{text, N::text}, {int64, N::session}};
  of(Type::consumer_id) = {{text, N::text}, {int64, N::session}, {int64, N::value}};
  of(Type::producer_id) = {{text, N::text}, {int64, N::value}, {int64, N::session}};
  of(Type::message_id) = {{text, N::text, 10}, {cached, N::producer}, {int64, N::sequence},
      {int64, N::broker_sequence}};
  of(Type::local_transaction) = {{int64, N::value}, {cached}};
  of(Type::xa_transaction) = {{int32}, {bytes}, {bytes}};
  of(Type::throwable) = {{text, N::exception_class}, {text, N::text}};
  of(Type::wire_format) = {{magic, N::magic}, {int32, N::version}, {bytes, N::properties}};

  const Layout command = {{int32, N::command_id}, {flag, N::wants_response}};
  of(Type::keep_alive) = of(Type::shutdown) = of(Type::flush) = command;
  of(Type::control) = {command, {{text}}};
  of(Type::response) = {command, {{int32, N::request_id}}};
  of(Type::exception_response) = {of(Type::response), {{throwable, N::exception}}};
  of(Type::connection_error) = {command, {{throwable, N::exception}, {object}}};
  of(Type::broker_info) = {command, {{cached, N::broker}, {text}, {array}, {text, N::broker_name},
      {flag}, {flag}, {flag}, {flag}, {flag}, {int64}, {text}, {text}}};
  of(Type::connection_info) = {command, {{cached, N::connection}, {text, N::client_id},
      {text, N::password}, {text, N::user}, {array}, {flag}, {flag}, {flag}, {flag},
      {flag, N::is_reconnect}, {text}}};
  of(Type::connection_control) = {command, {{flag}, {flag}, {flag}, {flag}, {flag}, {text}, {text},
      {flag}, {bytes}}};
  of(Type::session_info) = {command, {{cached, N::session}}};
  of(Type::consumer_info) = {command, {{cached, N::consumer}, {flag, N::is_browser},
      {cached, N::destination}, {int32, N::prefetch}, {int32}, {flag}, {text, N::selector},
      {text, N::unused, 10}, {text, N::subscription}, {flag, N::no_local}, {flag, N::is_exclusive},
      {flag}, {int8, N::priority}, {array}, {object}, {flag}, {flag}, {flag}, {array}}};
  of(Type::consumer_control) = {command, {{object}, {flag, N::close}, {object, N::consumer},
      {int32, N::prefetch}, {flag}, {flag}, {flag}}};
  of(Type::producer_info) = {command, {{cached, N::producer}, {cached, N::destination}, {array},
      {flag}, {int32, N::window}}};
  of(Type::producer_ack) = {command, {{object, N::producer}, {int32, N::window}}};
  of(Type::transaction_info) = {command, {{cached}, {cached, N::transaction},
      {int8, N::operation}}};
  of(Type::destination_info) = {command, {{cached, N::connection}, {cached, N::destination},
      {int8, N::operation}, {int64}, {array}}};
  of(Type::remove_subscription) = {command, {{cached}, {text, N::subscription}, {text}}};
  of(Type::remove) = {command, {{cached, N::object}, {int64, N::broker_sequence}}};
  of(Type::pull) = {command, {{cached, N::consumer}, {cached}, {int64, N::timeout}, {text},
      {object}}};
  of(Type::dispatch) = {command, {{cached, N::consumer}, {cached, N::destination},
      {object, N::message}, {int32, N::redeliveries}}};
  of(Type::ack) = {command, {{cached}, {cached, N::transaction}, {cached, N::consumer},
      {int8, N::operation}, {object, N::first_id}, {object, N::message_id}, {int32, N::count},
      {throwable, N::exception}}};

  of(Type::message) = of(Type::bytes_message) = of(Type::map_message) = of(Type::object_message) =
      of(Type::stream_message) = of(Type::text_message) = {command, {{cached, N::producer},
      {cached, N::destination}, {cached, N::transaction}, {cached, N::original_destination},
      {object, N::message_id}, {cached}, {text, N::group}, {int32, N::group_sequence},
      {text, N::correlation_id}, {flag, N::is_persistent}, {int64, N::expiration},
      {int8, N::priority}, {object, N::reply_to}, {int64, N::timestamp}, {text, N::jms_type},
      {bytes, N::content}, {bytes, N::properties}, {object, N::object}, {cached},
      {flag, N::is_compressed}, {int32, N::redeliveries}, {array}, {int64}, {text, N::user}, {flag},
      {flag}, {array}, {int64, N::arrived}, {int64, N::left}, {flag, N::is_first_of_group, 10}}};
  of(Type::blob_message) = {of(Type::message), {{text}, {text}, {flag}}};
  return all;
}
// clang-format on

inline constexpr std::array<Layout, 128> layouts = make_layouts();

constexpr const Layout& layout_of(Type type) {
  const size_t number = std::to_underlying(type);
  return layouts[number < layouts.size() ? number : 0];
}

// What the two sides have agreed on. The first command each way has these defaults.
struct Format {
  int version = newest_version;
  bool is_tight = false;
  uint16_t cache_size = 0;
};

}  // namespace waybill::openwire
