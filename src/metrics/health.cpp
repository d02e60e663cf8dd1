#include "metrics/health.hpp"

#include <set>

namespace waybill::metrics {
namespace {

using operations::Member;
using operations::Node;
using operations::Problem;
using operations::state_names;
using operations::Status;
using operations::Tile;

void expose_tiles(Exposition& out, const Status& status) {
  const std::array tiles{&status.shops, &status.central, &status.brokers, &status.storage,
                         &status.parked};
  out.begin("state", "A tile of the console: 0 ok, 1 warning, 2 failed");
  for (const Tile* tile : tiles) {
    out.add(labels_of({{"tile", tile->id}}), std::to_underlying(tile->tally.state));
  }
  out.begin("members", "Members of a tile in each state");
  for (const Tile* tile : tiles) {
    for (size_t state = 0; state < state_names.size(); ++state) {
      out.add(labels_of({{"tile", tile->id}, {"state", state_names.at(state)}}),
              tile->tally.counts.at(state));
    }
  }
  out.begin("problems", "Members of a tile that have the problem");
  for (const Tile* tile : tiles) {
    for (const auto& [problem, count] : tile->problems) {
      const auto& [state, code] = problem;
      out.add(labels_of({{"tile", tile->id}, {"code", code}, {"state", name_of(state)}}), count);
    }
  }
}

bool is_offline(const Member& system) {
  return std::ranges::any_of(system.problems, [](const Problem& problem) {
    return problem.code == "link-down" || problem.code == "adapter-stopped";
  });
}

void expose_systems(Exposition& out, const Status& status) {
  std::vector<std::pair<std::string, const Member*>> systems;
  for (const Tile* tile : {&status.shops, &status.central}) {
    for (const Member& member : tile->members) {
      systems.emplace_back(labels_of({{"tile", tile->id}, {"system", member.name}}), &member);
    }
  }
  const auto each = [&](Bytes name, Bytes help, const auto& figure) {
    out.begin(name, help);
    for (const auto& [labels, member] : systems) {
      out.add(labels, figure(*member));
    }
  };
  each("system_state", "0 ok, 1 warning, 2 failed",
       [](const Member& one) { return std::to_underlying(one.state()); });
  each("system_offline", "Whether its link is down or its adapter has stopped", is_offline);
  each("system_messages_waiting", "Its messages at the hub and at its adapter",
       [](const Member& one) { return one.figures.at("waiting"); });
  each("system_messages_parked", "Messages for it that wait for an operator",
       [](const Member& one) { return one.figures.at("parked"); });
  out.begin("system_problem", "1 for each problem that the system has now");
  for (const auto& [labels, member] : systems) {
    for (std::set<Bytes> told; const Problem& problem : member->problems) {
      if (told.insert(problem.code).second) {
        out.add(fmt::format(R"({},code="{}")", labels, problem.code), 1);
      }
    }
  }
}

}  // namespace

void expose_status(Exposition& out, const Status& status) {
  expose_tiles(out, status);
  expose_systems(out, status);
}

void expose_nodes(Exposition& out, std::span<const Node> nodes) {
  out.begin("node_up", "Whether the node answered");
  for (const Node& node : nodes) {
    out.add(labels_of({{"node", node.name}}), node.is_measured ? 1 : 0);
  }
  const auto each = [&](Bytes name, Bytes help, const auto& figure) {
    out.begin(name, help);
    for (const Node& node : nodes) {
      if (node.is_measured) {
        out.add(labels_of({{"node", node.name}}), std::invoke(figure, node));
      }
    }
  };
  each("node_uptime_seconds", "Since it started", [](const Node& one) { return one.uptime / 1s; });
  each("node_connections", "Connections of clients", &Node::connections);
  each("node_memory_bytes", "Resident memory of the process", &Node::memory);
  each("node_memory_limit_bytes", "Memory of the machine", &Node::memory_limit);
  each("node_descriptors", "Open files and sockets", &Node::descriptors);
  each("node_descriptor_limit", "The most that it may open", &Node::descriptor_limit);
  each("node_disk_free_bytes", "Free on the disk of its data folder", &Node::disk_free);
  each("node_disk_size_bytes", "The size of that disk", &Node::disk_size);
  each("node_disk_reserve_bytes", "With less free, publishers are held", &Node::disk_reserve);
  each("node_trace_bytes", "The size of its trace store", &Node::trace_bytes);
  out.begin("node_certificate_expiry_timestamp_seconds", "When its TLS certificate expires");
  for (const Node& node : nodes) {
    if (const auto expiry = node.certificate_expiry) {
      out.add(labels_of({{"node", node.name}}), expiry->time_since_epoch() / 1s);
    }
  }
}

void expose_database(Exposition& out, const operations::Database& database) {
  out.begin("database_bytes", "The size of the cluster's database");
  out.add("", database.size);
  out.begin("journals", "The cluster's journals in each state");
  for (const Bytes state : {"running", "starting", "moving", "failing", "unheld"}) {
    out.add(labels_of({{"state", state}}),
            std::ranges::count(database.journals, state, &operations::Database::Journal::state));
  }
}

}  // namespace waybill::metrics
