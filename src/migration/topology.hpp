// Artemis's addresses, queues and address settings as definitions. One thread.
#pragma once

#include <set>

#include <boost/json/value.hpp>

#include "migration/address_settings.hpp"
#include "migration/findings.hpp"

namespace waybill::migration {

namespace json = boost::json;

class Topology {
 public:
  explicit Topology(Findings& findings) : findings_(findings) {}

  // These elements must outlive this.
  void add_address(const Element& address);
  void add_old_queue(const Element& queue);
  void add_settings(const Element& block);

  json::object definitions();

 private:
  static constexpr Bytes usual_last_value_key = "_AMQ_LVQ_NAME";

  struct Queue {
    const Element* element;
    std::string address;
    bool is_multicast;
  };

  void add_queue(const Element& queue, const std::string& address, bool is_multicast);
  void define_queue(const std::string& name, const Queue& queue);
  void define_pattern_policies();
  void define_queue_policy(const std::string& name, Bytes address);
  void define_policy(const std::string& name, const std::string& expression,
                     const json::object& definition, size_t priority);
  void define(Bytes kind, json::object item);

  // These may define the retry policy, the exchange and the queues that they name.
  json::object policy_for(const Settings& settings);
  std::string retry_policy_for(const Settings& settings);
  std::string dead_letter_exchange_for(const Element* dead, const Element* expired);
  std::vector<std::string> queues_at(const Element& address);
  void add_limits(const Settings& settings, json::object& policy);
  int64_t number(const Settings& settings, Bytes name, int64_t fallback);
  bool flag(const Settings& settings, Bytes name);

  Findings& findings_;
  AddressSettings settings_;
  std::map<std::string, const Element*> blocks_;  // by pattern
  std::map<std::string, Queue> queues_;
  std::set<std::string> dead_ends_;  // the queues that take dead letters
  std::vector<std::pair<std::string, json::object>> pattern_policies_;  // the weakest first
  json::object defined_;
  std::set<std::string> known_;  // all in `defined_`
};

}  // namespace waybill::migration
