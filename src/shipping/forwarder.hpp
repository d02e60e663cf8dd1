// Moves a spool's lines to its receiver, a batch at a time. It tries again for as long as that
// takes, and reports outages and gaps in the log. The shipper's thread only.
#pragma once

#include "shipping/carrier.hpp"

namespace waybill::shipping {

class Forwarder {
 public:
  Forwarder(Clock& clock, Bytes name, Spool& spool, std::unique_ptr<Carrier> carrier);

  // The spool has lines again.
  void wake();
  // Sends what is left with no pause. Calls `done` when that is all gone, or a try has failed.
  void finish(std::function<void()> done);
  void report_gap();

 private:
  void proceed();
  void pack(const Spool::Batch& batch);
  void take_outcome(size_t count, Carrier::Outcome outcome);
  void look_for_gap();

  const Bytes name_;
  Spool& spool_;
  const std::unique_ptr<Carrier> carrier_;
  Source source_ = Source::log;  // of the items
  Carrier::Items items_;
  bool is_sending_ = false;
  Duration backoff_{};  // zero while all is well
  std::function<void()> finished_;
  Timer send_timer_;
  Timer gap_timer_;  // it runs while no gap may be reported
};

}  // namespace waybill::shipping
