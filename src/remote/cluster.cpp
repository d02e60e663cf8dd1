#include "remote/cluster.hpp"

#include <thread>

#include <fmt/format.h>

#include "base/quantities.hpp"
#include "remote/api.hpp"
#include "remote/rows.hpp"
#include "remote/steps.hpp"

namespace waybill::remote {
namespace {

constexpr Duration poll_period = 200ms;

std::string nodes_of(const json::value& cluster) {
  json::array rows;
  for (const json::value& node : items(field(cluster, "nodes"))) {
    const json::value& uptime = field(node, "uptime");
    rows.push_back({{"node", field(node, "name")},
                    {"state", field(node, "state")},
                    {"address", field(node, "address")},
                    {"version", field(node, "version")},
                    {"up", uptime.is_null() ? "" : in_words(number_of(uptime))},
                    {"journals", field(node, "journals")}});
  }
  return as_table(rows, {"node", "state", "address", "version", "up", "journals"});
}

std::string journals_of(const json::value& cluster) {
  json::array rows;
  for (const json::value& journal : items(field(cluster, "journals"))) {
    const std::string to = text_of(field(journal, "moving_to"));
    rows.push_back({{"journal", field(journal, "number")},
                    {"node", field(journal, "node")},
                    {"state", text_of(field(journal, "state")) + (to.empty() ? "" : " to " + to)},
                    {"queues", field(journal, "queues")},
                    {"messages", field(journal, "messages")},
                    {"trouble", field(journal, "trouble")}});
  }
  return as_table(rows, {"journal", "node", "state", "queues", "messages", "trouble"});
}

std::string database_of(const json::value& database) {
  const std::string trouble = text_of(field(database, "trouble"));
  if (!trouble.empty()) {
    return "The database cannot be reached, so the above may be stale: " + trouble;
  }
  return fmt::format("The database holds {}, {}.", format_size(number_of(field(database, "size"))),
                     field(database, "single") == true
                         ? "and is configured as a single one, with no standby"
                         : "with the synchronous standbys " + text_of(field(database, "standbys")));
}

Result<> show(const Options& options, const json::value& cluster) {
  if (options.json) {
    return print(indented_json(cluster));
  }
  if (field(cluster, "clustered") != true) {
    return print(printable(text_of(field(cluster, "node"))) +
                 " is a single node, and not a cluster.\n");
  }
  return print(fmt::format("{}\n{}\n{}\n", nodes_of(cluster), journals_of(cluster),
                           printable(database_of(field(cluster, "database")))));
}

// Empty once all is done. It is an error if a journal has failed.
Result<std::string> what_is_left(const json::value& cluster, const std::string& leaving) {
  uint64_t unsettled = 0;
  for (const json::value& journal : items(field(cluster, "journals"))) {
    if (field(journal, "state") == "failing" && field(journal, "moving_to").is_null()) {
      return fail(Errc::io, "journal {} is failing: {}", number_of(field(journal, "number")),
                  text_of(field(journal, "trouble")));
    }
    unsettled += field(journal, "state") == "running" ? 0 : 1;
  }
  if (unsettled > 0) {
    return counted(unsettled, "journal") + " still on the way";
  }
  const bool stays = std::ranges::any_of(items(field(cluster, "nodes")), [&](const auto& node) {
    return text_of(field(node, "name")) == leaving;
  });
  if (stays) {
    return leaving + " has not left yet";
  }
  return field(cluster, "settled") == true ? "" : "the cluster has not settled";
}

// While the main journal moves, nobody answers.
Result<> await_rest(const Options& options, Api& api, const std::string& leaving, Duration time) {
  const auto deadline = std::chrono::steady_clock::now() + time;
  Progress progress;
  while (true) {
    const auto cluster = api.call({.method = "GET", .path = "/cluster", .aside = true});
    if (!cluster && api.is_turned_away() && !leaving.empty()) {
      progress.clear();
      note(
          fmt::format("{} has stopped, as it does if it is {}; `waybill cluster status` on "
                      "another node shows the rest",
                      api.address(), leaving));
      return {};
    }
    if (!cluster && cluster.error().code != unreachable && api.status() != 503) {
      return std::unexpected(cluster.error());
    }
    const auto left = cluster ? what_is_left(*cluster, leaving) : cluster.error().text;
    WAYBILL_TRY(left);
    if (left->empty()) {
      progress.clear();
      return show(options, *cluster);
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      return fail(Errc::io, "it is not done after {}, but goes on: {}", in_words(time.count()),
                  *left);
    }
    progress.show(*left);
    std::this_thread::sleep_for(poll_period);
  }
}

Result<> give(const Options& options, const ClusterOrder& order, const std::string& path) {
  const auto time = parse_duration(order.timeout);
  if (!time) {
    return fail(Errc::malformed, "--timeout: {}", time.error().text);
  }
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  WAYBILL_TRY(api->post(path, json::object()));
  return order.no_wait ? Result<>() : await_rest(options, *api, order.node, *time);
}

}  // namespace

Result<> cluster_status(const Options& options) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const auto cluster = api->get("/cluster");
  WAYBILL_TRY(cluster);
  return show(options, *cluster);
}

Result<> rebalance_cluster(const Options& options, const ClusterOrder& order) {
  return give(options, order, "/cluster/rebalance");
}

Result<> retire_node(const Options& options, const ClusterOrder& order) {
  return give(options, order, path_of({"cluster", "nodes", order.node, "retire"}));
}

}  // namespace waybill::remote
