// An exchange and the bindings that start at it. The engine's thread only.
#pragma once

#include <map>
#include <span>
#include <tuple>

#include "engine/bus_port.hpp"
#include "engine/matcher.hpp"
#include "engine/queue_settings.hpp"

namespace waybill::engine {

struct ExchangeDeclaration {
  Bytes name;
  Bytes type;
  bool durable = false;
  bool auto_delete = false;
  bool internal = false;
  Table arguments;
};

// Those that every virtual host has.
std::span<const ExchangeDeclaration> built_in_exchanges();

class Exchange : public Destination {
 public:
  // The key's views are into the binding that it leads to.
  using BindingKey = std::tuple<Destination::Kind, Bytes, Bytes, Bytes>;
  using Bindings = std::map<BindingKey, std::unique_ptr<Binding>>;

  Exchange(VirtualHost& host, const ExchangeDeclaration& declaration);

  ExchangeDeclaration declaration() const;
  Result<> check_equivalent(const ExchangeDeclaration& other) const;
  bool is_default() const { return name().empty(); }
  bool is_topic() const { return is_topic_; }
  bool is_bus() const { return same_bytes(type_, bus_mark); }
  bool is_for_delays() const { return type_ == delayed_exchange_type; }
  Deduplicate deduplicate() const { return deduplicate_; }
  void apply_policies();
  bool is_internal() const { return internal_; }
  // Where messages go that match no binding.
  const std::optional<std::string>& alternate() const { return alternate_; }

  Matcher& matcher() const { return *matcher_; }
  const Bindings& bindings() const { return bindings_; }
  Binding* find_binding(const Destination& destination, Bytes key, Table arguments) const;
  Binding& add_binding(Destination& destination, Bytes key, Table arguments);
  void remove_binding(Binding& binding);

 private:
  const std::string type_;
  const std::string arguments_;
  std::optional<std::string> alternate_;
  const bool auto_delete_;
  const bool internal_;
  const bool is_topic_;
  Deduplicate deduplicate_ = Deduplicate::no;
  std::unique_ptr<Matcher> matcher_;
  Bindings bindings_;
};

}  // namespace waybill::engine
