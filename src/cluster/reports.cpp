#include "cluster/reports.hpp"

#include "engine/queue.hpp"

namespace waybill::cluster {
namespace {

using engine::Count;

// Those that only grow. They go as differences, since each run starts them at zero.
constexpr size_t event_counts = std::to_underlying(Count::ready);

void write_lengths(Buffer& out, const engine::Queue& queue) {
  Writer fields(out);
  fields.values(queue.count_ready(), queue.count(Part::parked), queue.count(Part::delayed),
                queue.count(Part::original), queue.count_unacknowledged(),
                uint64_t{queue.consumer_count()});
  for (const auto& [cause, count] : queue.parked_groups()) {
    fields.text(cause).values(count);
  }
}

engine::QueueReport read_lengths(Reader fields) {
  engine::QueueReport report{fields.read<std::array<uint64_t, 4>>(), fields.id(), fields.id()};
  while (!fields.at_end()) {
    const Bytes cause = fields.text();
    report.parked.emplace_back(cause, fields.id());
  }
  return report;
}

}  // namespace

void Reporter::write(Writer& fields) {
  std::erase_if(told_, [&](const auto& item) { return !context_.queues.contains(item.first); });
  Buffer lengths;
  for (const auto& [id, queue] : context_.queues) {
    if (queue->is_remote()) {
      continue;
    }
    Told& told = told_[id];
    const engine::Meter::Counts& counts = queue->meter.counts();
    lengths.clear();
    write_lengths(lengths, *queue);
    if (told.lengths != lengths.view() || told.counts != counts) {
      fields.values(id).text(lengths.view());
      for (size_t number = 0; number < event_counts; ++number) {
        fields.values(counts.at(number) - told.counts.at(number));
      }
      told = {std::string(lengths.view()), counts};
    }
  }
}

void Reporter::start_again() {
  for (auto& [id, told] : told_) {
    told.lengths.clear();
  }
}

void take_report(engine::Context& context, Reader& fields) {
  while (!fields.at_end()) {
    engine::Queue* queue = find_in(context.queues, fields.id());
    engine::QueueReport report = read_lengths(Reader(fields.text()));
    engine::Meter more;
    for (size_t number = 0; number < event_counts; ++number) {
      more.set(static_cast<Count>(number), fields.id());
    }
    if (queue != nullptr && queue->is_remote()) {
      queue->report = std::make_unique<engine::QueueReport>(std::move(report));
      queue->meter.include(more);
    }
  }
}

}  // namespace waybill::cluster
