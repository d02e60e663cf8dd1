// What the duplicate filter must answer. A message's id is its serial number.
//
// An acceptance belongs to the change that stored its message, and a withdrawal to the one in which
// that failed. So each answer after a crash also tells the model which messages there must be.
#pragma once

#include "simulation/model.hpp"

namespace waybill::simulation {

class FilterModel {
 public:
  FilterModel(Model& model, const Clock& clock) : model_(model), clock_(clock) {}

  // `lasting` says whether the message that was judged would outlive the process.
  void accept(uint64_t serial, MessageId origin, bool lasting);
  // Returns whether the original is lasting.
  bool filter_out(uint64_t serial, MessageId origin, bool lasting);

  // It has failed for good, in the model's current change.
  void withdraw(const Model::Stay& stay);
  // It has gone in a way that the filter learns of late, or never.
  void may_withdraw(const Model::Stay& stay);
  void restart() { ++run_; }

  Duration window{};

 private:
  struct Acceptance {
    Time time;
    bool lasting;
    uint64_t run;
    size_t change;
    std::vector<size_t> withdrawals;  // changes
    bool may_be_withdrawn = false;
  };

  bool counts(const Acceptance& acceptance) const;
  void explain_pass(const Acceptance& last, MessageId origin);

  Model& model_;
  const Clock& clock_;
  std::map<uint64_t, std::map<MessageId, Acceptance, std::greater<>>> accepted_;
  uint64_t run_ = 0;
};

}  // namespace waybill::simulation
