// A client's message as the other protocols see it. Any thread.
#pragma once

#include "protocols/amqp1/sections.hpp"
#include "protocols/jms/content.hpp"

namespace waybill::amqp1 {

// It has views into the sections, and into itself.
class Reading {
 public:
  // Only what stands between the header and the body.
  explicit Reading(const Sections& sections);
  Reading(const Reading&) = delete;

  // The rest of a message that has just arrived. `native` gets its Original.
  void complete(Time now, Buffer& native);

  const jms::Content& content() const { return content_; }
  const Value& operator[](Standard field) const { return standard_[field]; }

 private:
  void read_body();
  void read_data(std::optional<MessageType> type);
  void read_value_body(std::optional<MessageType> type);

  const Sections& sections_;
  const std::array<Value, standard_count> standard_;
  jms::Content content_;
  TableWriter properties_;
  std::string message_id_;
  std::string correlation_id_;
  std::string body_;
};

}  // namespace waybill::amqp1
