#include "simulation/filter_model.hpp"

namespace waybill::simulation {

bool FilterModel::counts(const Acceptance& acceptance) const {
  return acceptance.time + window > clock_.now() && (acceptance.lasting || acceptance.run == run_);
}

void FilterModel::accept(uint64_t serial, MessageId origin, bool lasting) {
  auto& earlier = accepted_[serial];
  for (const auto& [id, last] : earlier) {
    if (counts(last) && model_.happened(last.change) != false) {
      if (!last.may_be_withdrawn && (last.lasting || !lasting)) {
        explain_pass(last, id);
      }
      break;
    }
  }
  earlier[origin] = {clock_.now(), lasting, run_, model_.change()};
}

// Either a crash undid it, or it was withdrawn.
void FilterModel::explain_pass(const Acceptance& last, MessageId origin) {
  std::vector<std::pair<size_t, bool>> explanations;
  if (!model_.happened(last.change).has_value()) {
    explanations.emplace_back(last.change, false);
  }
  for (const size_t change : last.withdrawals) {
    if (model_.happened(change) != false) {
      explanations.emplace_back(change, true);
    }
  }
  require(!explanations.empty(), "is accepted twice within the window", origin);
  if (explanations.size() == 1) {
    model_.learn(explanations.front().first, explanations.front().second);
  }
}

bool FilterModel::filter_out(uint64_t serial, MessageId origin, bool lasting) {
  require(accepted_[serial].contains(origin), "stands for another message", origin);
  const Acceptance& original = accepted_[serial].at(origin);
  require(counts(original) && model_.learn(original.change, true),
          "keeps a copy out although it is too old, or went with a crash", origin);
  require(original.lasting || !lasting, "is not on disk, but stands for one that must be", origin);
  for (const size_t change : original.withdrawals) {
    require(model_.learn(change, false), "keeps a copy out although it has failed", origin);
  }
  return original.lasting;
}

void FilterModel::withdraw(const Model::Stay& stay) {
  if (stay.filtered) {
    accepted_.at(stay.serial).at(stay.origin).withdrawals.push_back(model_.change());
  }
}

void FilterModel::may_withdraw(const Model::Stay& stay) {
  if (stay.filtered) {
    accepted_.at(stay.serial).at(stay.origin).may_be_withdrawn = true;
  }
}

}  // namespace waybill::simulation
