// One way of getting lines to a receiver. The shipper's thread only.
#pragma once

#include "shipping/settings.hpp"
#include "shipping/spool.hpp"

namespace waybill::shipping {

class Carrier {
 public:
  // Lines, each in the receiver's form.
  using Items = std::vector<std::string>;

  // What is neither to go again nor refused has been delivered.
  struct Outcome {
    Items again;
    std::string trouble;  // why those must wait, if they must
    uint64_t refused = 0;
    std::string refusal;
  };

  using Done = std::function<void(Outcome)>;

  // For a receiver to take a batch.
  static constexpr Duration patience = 30s;

  virtual ~Carrier() = default;

  // The line is JSON, as the log or the trace log has it.
  virtual Result<std::string> pack(Source source, Bytes line) = 0;
  // One call at a time. `done` is called once and later.
  virtual void send(Items items, Done done) = 0;
};

// The receiver must outlive them, and the loop must be shut down before they go.
std::unique_ptr<Carrier> gelf_over_udp(net::Loop& loop, const Receiver& receiver);
std::unique_ptr<Carrier> gelf_over_tcp(net::Loop& loop, const Receiver& receiver);
std::unique_ptr<Carrier> elasticsearch_bulk(net::Loop& loop, const Receiver& receiver);

}  // namespace waybill::shipping
