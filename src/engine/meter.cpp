#include "engine/meter.hpp"

#include "base/bytes.hpp"

namespace waybill::engine {
namespace {

using std::chrono::seconds;

void pack(std::string& to, const Meter::Sample& before, const Meter::Sample& sample) {
  std::array<char, (std::tuple_size_v<Meter::Counts::array> + 1) * max_varint_size> bytes{};
  char* end = put_varint(bytes.data(), (sample.uptime - before.uptime).count());
  for (size_t index = 0; index < sample.counts.size(); ++index) {
    end = put_varint(end, to_zigzag(sample.counts[index] - before.counts[index]));
  }
  to.append(bytes.data(), end);
}

seconds spacing_at(seconds age) {
  if (age <= 10min) {
    return 1s;
  }
  return age <= 1h ? 1min : 10min;
}

}  // namespace

void Meter::sample(Duration uptime, bool keeps_history) {
  if (!past_ && counts_ == Counts{}) {
    return;
  }
  if (!past_) {
    past_ = std::make_unique<Past>();
  }
  const Sample now{std::chrono::floor<seconds>(uptime), counts_};
  const Sample before{past_->packed_until, past_->last.counts};
  past_->previous = before.counts;
  past_->last = now;
  if (keeps_history && now.counts != before.counts) {
    pack(past_->packed, before, now);
    past_->packed_until = now.uptime;
    if (++past_->since_thinning % 32 == 0) {
      thin(now.uptime);
    }
  }
}

double Meter::rate(Count count) const {
  const uint64_t change = past_ ? past_->last.counts[count] - past_->previous[count] : 0;
  return static_cast<double>(static_cast<int64_t>(change)) / interval.count();
}

std::vector<Meter::Sample> Meter::history() const {
  std::vector<Sample> samples;
  Sample sample{};
  for (ByteReader reader(past_ ? Bytes(past_->packed) : Bytes()); !reader.at_end();) {
    sample.uptime += seconds(reader.varint());
    for (uint64_t& count : sample.counts) {
      count += from_zigzag(reader.varint());
    }
    samples.push_back(sample);
  }
  return samples;
}

// Of the samples within one spacing, and of all that are too old, only the last is needed.
void Meter::thin(seconds now) {
  const std::vector<Sample> samples = history();
  std::string packed;
  Sample kept{};
  for (size_t index = 0; index < samples.size(); ++index) {
    const Sample& sample = samples[index];
    const seconds spacing = spacing_at(now - sample.uptime);
    const bool is_last = index + 1 == samples.size();
    if (is_last || (now - samples[index + 1].uptime < memory &&
                    samples[index + 1].uptime / spacing != sample.uptime / spacing)) {
      pack(packed, std::exchange(kept, sample), sample);
    }
  }
  past_->packed = packed;
}

}  // namespace waybill::engine
