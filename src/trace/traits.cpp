#include "trace/traits.hpp"

namespace waybill::trace {
namespace {

constexpr size_t most_traits = 16'384;

uint32_t hash_of(Trait trait, Bytes text = {}) {
  return scatter(uint64_t{hash_of_key(text.substr(0, longest_text))} << 8 |
                 std::to_underlying(trait));
}

Trait loss_by(const Entry& entry) {
  return entry.reason == Reason::expired ? Trait::expired : Trait::dropped;
}

}  // namespace

void Traits::add(const Entry& entry) {
  if (entry.is_placed_here()) {
    add_placing(entry);
  }
  if (entry.type == Entry::Type::move) {
    add_move(entry);
  } else if (entry.type == Entry::Type::copy) {
    add_event_of_a_copy(entry);
  }
}

void Traits::add_placing(const Entry& entry) {
  if (entry.type == Entry::Type::arrival) {
    add_if_new(user_, Trait::source, entry.texts[slot::source]);
    add_if_new(system_, Trait::source, entry.texts[slot::system]);
  }
  if (entry.is_passage()) {
    add(Trait::passage);
    if (!entry.is_first) {
      add(Trait::sequel);
    }
  }
  add_if_new(data_type_, Trait::data_type, entry.keys[key::data_type]);
  if (entry.targets.empty()) {
    add(Trait::dropped);
  } else if (entry.part() == Part::parked) {
    add(Trait::parked);
  } else if (entry.awaits_retry()) {
    add(Trait::retried);
  }
}

// As Trail::move() has it.
void Traits::add_move(const Entry& entry) {
  using enum EventKind;
  const bool stays = entry.kind != dead_lettered && entry.kind != moved && entry.is_placed_here() &&
                     entry.targets.size() == 1 && entry.targets.front() == entry.label;
  if (entry.kind == transformed && !entry.targets.empty()) {
    add(Trait::delivered);
  } else if (!stays) {
    add(loss_by(entry));
  }
}

// As Trail::apply() has it.
void Traits::add_event_of_a_copy(const Entry& entry) {
  using enum EventKind;
  if (entry.is_delivery()) {
    add(Trait::delivered);
  } else if (entry.kind == discarded || entry.kind == deleted || entry.kind == lost ||
             entry.kind == refused) {
    add(loss_by(entry));
  }
}

void Traits::add_if_new(Bytes& last, Trait trait, Bytes text) {
  if (!text.empty() && std::exchange(last, text) != text) {
    hashes_.insert(hash_of(trait, text));
  }
}

void Traits::merge_into(std::vector<uint32_t>& all) const {
  const auto insert = [&](uint32_t hash) {
    if (const auto at = std::ranges::lower_bound(all, hash); at == all.end() || *at != hash) {
      all.insert(at, hash);
    }
  };
  for (unsigned rest = plain_; rest != 0; rest &= rest - 1) {
    insert(hash_of(static_cast<Trait>(std::countr_zero(rest))));
  }
  if (all.size() + hashes_.size() > most_traits) {
    insert(hash_of(Trait::countless));
  } else {
    std::ranges::for_each(hashes_, insert);
  }
}

bool may_have(Reading& reading, uint32_t segment, Trait trait, Bytes text) {
  const auto lists = [&](const Hashes& any) {
    return std::ranges::binary_search(reading.chunks_with(segment, any), whole_segment);
  };
  return lists({hash_of(trait, text), hash_of(Trait::countless)}) ||
         !lists({hash_of(Trait::listed)});
}

void Reach::list_segments(Stream stream) {
  Reading& reading = readings_[stream];
  Span so_far;
  for (auto at = reading.segment_after(0); at; at = reading.segment_after(*at)) {
    const Summary summary = reading.summary(*at);
    so_far.add(summary.ids);
    if (trait_ == Trait::dropped && summary.has_sweeps != 0) {  // which names no id
      segments_.push_back({so_far, stream, *at, true});
    } else {
      const bool are_own = trait_ == Trait::source && !may_have(reading, *at, Trait::passage);
      segments_.push_back({are_own ? summary.placed.ids : summary.ids, stream, *at});
    }
  }
}

bool Reach::may_include(const Span& ids) {
  if (alike_.first <= ids.first && ids.last <= alike_.last) {
    return answer_;
  }
  if (segments_.empty()) {
    std::ranges::for_each(streams, [this](Stream stream) { list_segments(stream); });
  }
  answer_ = false;
  alike_ = {0, UINT64_MAX};
  for (auto& [its, stream, segment, has_trait] : segments_) {
    if (its.empty() || has_trait == false) {
      continue;
    }
    if (its.last < ids.first) {
      alike_.first = std::max(alike_.first, its.last + 1);
    } else if (its.first > ids.last) {
      alike_.last = std::min(alike_.last, its.first - 1);
    } else {
      has_trait = has_trait.has_value() || may_have(readings_[stream], segment, trait_, text_) ||
                  (trait_ == Trait::source && may_have(readings_[stream], segment, Trait::sequel));
      if (*has_trait) {
        alike_ = its;
        answer_ = true;
        break;
      }
    }
  }
  return answer_;
}

}  // namespace waybill::trace
