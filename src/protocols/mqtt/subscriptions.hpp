// A session's subscriptions that are not shared, by their filters over routing keys. Any thread.
#pragma once

#include <map>

#include <boost/container/small_vector.hpp>

#include "message/field_table.hpp"
#include "protocols/mqtt/decoder.hpp"

namespace waybill::mqtt {

// A subscription, as the arguments of its binding. What is as usual is left out.
TableWriter arguments_of(Bytes filter, const Options& options);
Options options_in(Table arguments);

// What all the subscriptions that a message matches ask for together.
struct Terms {
  void add(const Options& options) {
    is_wanted = true;
    qos = std::max(qos, options.qos);
    retain_as_published |= options.retain_as_published;
    if (options.identifier != 0) {
      identifiers.push_back(options.identifier);
    }
  }

  boost::container::small_vector<uint32_t, 2> identifiers;
  uint8_t qos = 0;
  bool retain_as_published = false;
  bool is_wanted = false;
};

class Subscriptions : public std::map<std::string, Options, std::less<>> {
 public:
  Terms match(Bytes key) const;
};

}  // namespace waybill::mqtt
