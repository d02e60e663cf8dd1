// The part of the command line that administers a running broker. One thread.
#pragma once

#include <functional>

#include "remote/backups.hpp"
#include "remote/bus_commands.hpp"
#include "remote/cluster.hpp"
#include "remote/commands.hpp"
#include "remote/enrolments.hpp"
#include "remote/message_commands.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace waybill::cli {

// Parsing fills it, so it stays where it is from add_remote_commands() on.
struct RemoteCall {
  std::function<Result<>()> run;  // empty unless one of these commands was chosen
  remote::Options options;
  remote::Listing listing;
  remote::Subject subject;
  remote::Publication publication;
  remote::Reading reading;
  remote::Transfer transfer;
  remote::Inquiry inquiry;
  remote::Selection selection;
  remote::View view;
  remote::Change change;
  remote::Edit edit;
  remote::JobChoice job;
  std::optional<std::string> parked_queue;
  remote::BusChoice bus_choice;
  remote::SilenceChoice silence;
  remote::RouteTest route_test;
  remote::FileChoice file_choice;
  remote::Enrolment enrolment;
  remote::ClusterOrder cluster_order;
  remote::ScheduleChoice schedule;
};

void add_remote_commands(CLI::App& app, RemoteCall& call);

}  // namespace waybill::cli
