// One producer: its messages become sends, and its window is given back. The engine's thread only.
#pragma once

#include "protocols/jms/sender.hpp"
#include "protocols/openwire/inflater.hpp"
#include "protocols/openwire/mapping.hpp"
#include "protocols/openwire/wire.hpp"

namespace waybill::openwire {

class Producer {
 public:
  Producer(Wire& wire, Mapper& mapper, Inflater& inflater)
      : wire_(wire), mapper_(mapper), inflater_(inflater), sender_(wire) {}

  Result<> open(const Value& info);
  Result<Step> send(const Value& message, jms::Transaction* transaction);
  // Once the message has been taken or refused.
  void finish(const Value& message);

 private:
  Result<> aim(const Value& destination);

  Wire& wire_;
  Mapper& mapper_;
  Inflater& inflater_;
  jms::Sender sender_;
  bool has_window_ = false;

  // Producers tend to repeat themselves.
  Type type_ = Type::null;
  std::string name_;
  std::vector<Destination> to_;
};

}  // namespace waybill::openwire
