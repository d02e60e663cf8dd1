#include "bus/outage.hpp"

namespace waybill::bus {
namespace {

std::string key_of(uint64_t queue_id) {
  return fmt::format("outage {}", queue_id);
}

}  // namespace

std::optional<Outage> Outage::load(const engine::Ledger& ledger, uint64_t queue_id) {
  const Table note(ledger.find(key_of(queue_id)));
  if (note.empty()) {
    return std::nullopt;
  }
  return Outage{Time(Duration(note.integer("since"))), Time(Duration(note.integer("next"))),
                note.integer("probes"), note.flag("told"), std::string(note.text("cause"))};
}

void Outage::erase(engine::Ledger& ledger, uint64_t queue_id) {
  ledger.erase(key_of(queue_id));
}

void Outage::save(engine::Ledger& ledger, uint64_t queue_id) const {
  ledger.put(key_of(queue_id), TableWriter()
                                   .integer("since", milliseconds_of(since))
                                   .integer("next", milliseconds_of(next_probe))
                                   .integer("probes", probes)
                                   .flag("told", has_told)
                                   .text("cause", cause)
                                   .bytes());
}

}  // namespace waybill::bus
