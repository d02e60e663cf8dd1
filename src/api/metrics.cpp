// /metrics. The engines only note their figures, and a worker writes the text.
#include "api/forwarding.hpp"
#include "api/handlers.hpp"
#include "api/nodes.hpp"
#include "base/version.hpp"
#include "metrics/health.hpp"
#include "metrics/readings.hpp"

namespace waybill::api {
namespace {

struct Scrape {
  std::string text() const {
    metrics::Exposition out;
    out.begin("info", "The version, and the name of the broker or cluster");
    out.add(metrics::labels_of({{"version", version()}, {"cluster", cluster}}), 1);
    out.begin("metrics_incomplete", "Whether a part of the cluster did not answer");
    out.add("", is_incomplete ? 1 : 0);
    metrics::expose_status(out, status);
    metrics::expose_nodes(out, nodes);
    if (database) {
      metrics::expose_database(out, *database);
    }
    metrics::expose_readings(out, survey, most_queues);
    return out.take();
  }

  std::string cluster;
  bool is_incomplete;
  size_t most_queues;
  std::vector<operations::Node> nodes;
  std::optional<operations::Database> database;
  operations::Status status;
  json::object survey;
};

}  // namespace

json::object survey_metrics(Call& call) {
  const Server& server = call.server();
  json::object survey = survey_node(call);
  metrics::take_readings(survey, server.engine(), server.tracer(), server.node.name,
                         server.speaks_for_node());
  return survey;
}

Result<> show_metrics(const CallRef& call) {
  const auto most_queues = call->query_number("queues", 10'000, 0, 1'000'000);
  WAYBILL_TRY(most_queues);
  const Server& server = call->server();
  auto scrape = std::make_unique<Scrape>(Scrape{
      .cluster = std::string(server.cluster_name()),
      .is_incomplete = net::find_header(call->response_headers, incomplete_header).has_value(),
      .most_queues = static_cast<size_t>(*most_queues),
      .nodes = measure_nodes(*call),
      .database = measure_database(*call)});
  scrape->status =
      operations::Status::of(server.bus(), *server.roster, scrape->nodes, scrape->database, {});
  scrape->survey = std::exchange(call->survey, std::nullopt).value_or(json::object());
  server.bus().workers().run(
      Worker::compute,
      [scrape = std::move(scrape)]() mutable { return std::exchange(scrape, nullptr)->text(); },
      [call](std::string text) {
        call->response_headers.emplace_back("Cache-Control", "no-store");
        call->http().respond({.body = std::move(text),
                              .content_type = std::string(metrics::content_type),
                              .headers = std::move(call->response_headers)});
      });
  return {};
}

}  // namespace waybill::api
