#include "metrics/readings.hpp"

#include <numeric>

#include <boost/json/value.hpp>

#include "shipping/shipper.hpp"

namespace waybill::metrics {
namespace {

using engine::Count;
using trace::Latency;

// A metric for each figure of a row, in order.
struct Column {
  Bytes name;
  Bytes help;
};

constexpr size_t states_of_a_message = 4;  // the first columns of a queue

constexpr auto queue_columns = std::to_array<Column>({
    {"queue_messages_ready", "Messages that wait for a consumer"},
    {"queue_messages_unacknowledged", "Messages that consumers hold"},
    {"queue_messages_delayed", "Messages that wait for a delay or a retry"},
    {"queue_messages_parked", "Messages that wait for an operator"},
    {"queue_consumers", "Consumers of the queue"},
    {"queue_published_total", "Messages put into the queue"},
    {"queue_delivered_total", "Deliveries from the queue"},
    {"queue_acknowledged_total", "Acknowledged deliveries from the queue"},
});

constexpr auto total_columns = std::to_array<Column>({
    {"messages_ready", "Messages that wait for a consumer, in all queues"},
    {"messages_unacknowledged", "Messages that consumers hold, in all queues"},
    {"messages_delayed", "Messages that wait for a delay or a retry, in all queues"},
    {"messages_parked", "Messages that wait for an operator, in all queues"},
    {"consumers", "Consumers of all queues"},
    {"queues", "Queues of every kind"},
});

constexpr auto engine_columns = std::to_array<Column>({
    {"published_total", "Messages taken from publishers"},
    {"delivered_total", "Deliveries to consumers"},
    {"acknowledged_total", "Acknowledged deliveries"},
    {"redelivered_total", "Deliveries that were not a message's first"},
    {"unroutable_total", "Messages that no queue took"},
    {"trace_log_dropped_total", "Lines that the trace log's file could not take"},
});

constexpr auto receiver_columns = std::to_array<Column>({
    {"log_receiver_up", "Whether the receiver took its latest batch"},
    {"log_lines_waiting", "Lines in memory for the receiver"},
    {"log_lines_sent_total", "Lines that the receiver got"},
    {"log_lines_lost_total", "Lines that were dropped, or that the receiver refused"},
});

uint64_t deliveries_in(const engine::Meter::Counts& counts) {
  return counts[Count::deliver] + counts[Count::deliver_no_ack] + counts[Count::get] +
         counts[Count::get_no_ack];
}

// Clients make these by the connection, each under a new name, so their series would have no end.
bool is_fleeting(const engine::Queue& queue) {
  return queue.owner_key() != 0 || queue.is_kept() || queue.declaration().auto_delete ||
         queue.name().starts_with("amq.");
}

void put_rows(boost::json::object& survey, Bytes key, Bytes packed) {
  survey[key].emplace_array().emplace_back(packed);
}

void read_queues(boost::json::object& survey, const engine::Engine& engine) {
  std::string packed;
  std::array<uint64_t, total_columns.size()> totals{};
  for (const auto& [host_name, host] : engine.hosts()) {
    for (const auto& [name, queue] : host->queues()) {
      if (queue->is_remote()) {
        continue;
      }
      const engine::Meter::Counts& counts = queue->meter.counts();
      const std::array<uint64_t, queue_columns.size()> figures{
          queue->count_ready(),        queue->count_unacknowledged(),
          queue->count(Part::delayed), queue->count(Part::parked),
          queue->consumer_count(),     counts[Count::publish],
          deliveries_in(counts),       counts[Count::ack]};
      std::transform(totals.begin(), totals.end() - 1, figures.begin(), totals.begin(),
                     std::plus());
      ++totals.back();
      if (!is_fleeting(*queue)) {
        pack_row(packed, figures, {{"vhost", host_name}, {"queue", name}});
      }
    }
  }
  put_rows(survey, "queues", packed);
  packed.clear();
  pack_row(packed, totals, {});
  put_rows(survey, "totals", packed);
}

// An engine counts from zero. In a sum, that would look like a reset of them all.
void read_counters(boost::json::object& survey, const engine::Context& context,
                   trace::Tracer& tracer, Bytes node) {
  const std::string journal = context.home() == engine::Home::none
                                  ? "front"
                                  : fmt::to_string(std::to_underlying(context.home()));
  const engine::Meter::Counts& counts = context.meter.counts();
  const std::array<uint64_t, engine_columns.size()> figures{
      counts[Count::publish],
      deliveries_in(counts),
      counts[Count::ack],
      counts[Count::redeliver],
      counts[Count::drop_unroutable] + counts[Count::return_unroutable],
      tracer.log() != nullptr ? tracer.log()->writer().status().dropped : 0};
  std::string packed;
  pack_row(packed, figures, {{"node", node}, {"journal", journal}});
  put_rows(survey, "engines", packed);

  packed.clear();
  for (const auto& [address, histogram] : tracer.latency().rows()) {
    std::array<uint64_t, Latency::bounds_ms.size() + 2> row{};
    std::partial_sum(histogram.buckets.begin(), histogram.buckets.end(), row.begin());
    row.back() = histogram.sum_ms;
    pack_row(packed, row, {{"journal", journal}, {"address", address}});
  }
  put_rows(survey, "latency", packed);
}

void expose_rows(Exposition& out, std::span<const Column> columns, const std::vector<Row>& rows) {
  for (size_t at = 0; at < columns.size(); ++at) {
    out.begin(columns[at].name, columns[at].help);
    for (const Row& row : rows) {
      out.add(row.labels, row.figures.at(at));
    }
  }
}

void expose_queues(Exposition& out, std::vector<Row> rows, size_t most) {
  const size_t listed = std::min(rows.size(), most);
  out.begin("queues_omitted", "Queues with no series, since there are more than were asked for");
  out.add("", rows.size() - listed);
  if (listed < rows.size()) {
    std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
      return std::reduce(row.figures.begin(), row.figures.begin() + states_of_a_message);
    });
    rows.resize(listed);
  }
  constexpr size_t line_without_labels = 48;
  size_t size = 256 * kib;
  for (const Row& row : rows) {
    size += queue_columns.size() * (line_without_labels + row.labels.size());
  }
  out.reserve(size);
  expose_rows(out, queue_columns, rows);
}

void expose_latency(Exposition& out, const std::vector<Row>& rows) {
  out.begin("latency_seconds", "From a message's arrival to its delivery", "histogram");
  constexpr size_t bounds = Latency::bounds_ms.size();
  for (const Row& row : rows) {
    for (size_t at = 0; at < bounds; ++at) {
      const double bound = static_cast<double>(Latency::bounds_ms.at(at)) / 1000;
      out.add(fmt::format(R"({},le="{}")", row.labels, bound), row.figures.at(at), "_bucket");
    }
    out.add(fmt::format(R"({},le="+Inf")", row.labels), row.figures.at(bounds), "_bucket");
    out.add_seconds(row.labels, row.figures.back(), "_sum");
    out.add(row.labels, row.figures.at(bounds), "_count");
  }
}

}  // namespace

void take_readings(boost::json::object& survey, engine::Engine& engine, trace::Tracer& tracer,
                   Bytes node, bool speaks_for_node) {
  read_queues(survey, engine);
  read_counters(survey, engine.context(), tracer, node);
  if (speaks_for_node) {
    std::string packed;
    for (const auto& [name, tally] : shipping::Shipper::tallies()) {
      const std::array<uint64_t, receiver_columns.size()> figures{
          tally.is_failing ? 0U : 1U, tally.waiting, tally.sent, tally.lost};
      pack_row(packed, figures, {{"node", node}, {"receiver", name}});
    }
    put_rows(survey, "receivers", packed);
  }
}

void expose_readings(Exposition& out, const boost::json::object& survey, size_t most_queues) {
  expose_rows(out, total_columns, unpack_rows(survey.if_contains("totals")));
  expose_rows(out, engine_columns, unpack_rows(survey.if_contains("engines")));
  expose_rows(out, receiver_columns, unpack_rows(survey.if_contains("receivers")));
  expose_latency(out, unpack_rows(survey.if_contains("latency")));
  expose_queues(out, unpack_rows(survey.if_contains("queues")), most_queues);
}

}  // namespace waybill::metrics
