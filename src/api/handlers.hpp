// What answers each route, by the file that has it. The caller has passed the route's checks. The
// engine's thread only.
#pragma once

#include "api/route.hpp"

namespace waybill::api {

// openapi.cpp
Result<> show_openapi(const CallRef& call);

// overview.cpp
Result<> show_overview(const CallRef& call);
Result<> list_nothing(const CallRef& call);
Result<> show_cluster_name(const CallRef& call);
Result<> put_cluster_name(const CallRef& call);
Result<> list_hosts(const CallRef& call);
Result<> show_host(const CallRef& call);
json::object survey_totals(Call& call);
json::object survey_hosts(Call& call);

// nodes.cpp
Result<> list_nodes(const CallRef& call);
Result<> show_node(const CallRef& call);
json::object survey_node(Call& call);

// metrics.cpp
Result<> show_metrics(const CallRef& call);
json::object survey_metrics(Call& call);

// cluster.cpp
Result<> show_cluster(const CallRef& call);
Result<> rebalance_cluster(const CallRef& call);
Result<> retire_node(const CallRef& call);

// surveys.cpp, for a route that only wants to know who answers
json::object survey_nothing(Call& call);

// sessions.cpp, for callers who need not be logged in
Result<> start_session(const CallRef& call);
Result<> show_session(const CallRef& call);
Result<> end_session(const CallRef& call);

// health.cpp
Result<> show_status(const CallRef& call);
Result<> check_alarms(const CallRef& call);
Result<> check_trace(const CallRef& call);
Result<> check_in_service(const CallRef& call);
Result<> check_port(const CallRef& call);
Result<> check_protocol(const CallRef& call);
Result<> check_certificate(const CallRef& call);

// connections.cpp
Result<> list_connections(const CallRef& call);
Result<> show_connection(const CallRef& call);
Result<> close_connections(const CallRef& call);
Result<> list_channels(const CallRef& call);
Result<> show_channel(const CallRef& call);
Result<> list_consumers(const CallRef& call);
// Of the queue that the path names, or else of all that the caller may see.
json::object survey_consumers(Call& call);
json::array consumers_in(const json::object& survey);

// destinations.cpp
Result<> list_exchanges(const CallRef& call);
Result<> show_exchange(const CallRef& call);
Result<> delete_exchange(const CallRef& call);
Result<> list_queues(const CallRef& call);
Result<> show_queue(const CallRef& call);
Result<> delete_queue(const CallRef& call);
Result<> purge_queue(const CallRef& call);
Result<> put_destination(const CallRef& call);
json::object survey_exchanges(Call& call);
json::object survey_queue(Call& call);

// bindings.cpp
Result<> list_bindings(const CallRef& call);
Result<> show_binding(const CallRef& call);
Result<> add_binding(const CallRef& call);
Result<> delete_binding(const CallRef& call);

// routing.cpp
Result<> probe_routing(const CallRef& call);

// tails.cpp
Result<> tail_exchange(const CallRef& call);
Result<> tail_queue(const CallRef& call);
json::object survey_tail(Call& call);

// messages.cpp
Result<> publish(const CallRef& call);
Result<> get_messages(const CallRef& call);
Result<> settle_receipt(const CallRef& call);
Result<> test_aliveness(const CallRef& call);
inline constexpr Bytes aliveness_queue = "aliveness-test";

// browsing.cpp
Result<> browse_messages(const CallRef& call);
Result<> list_parked(const CallRef& call);

// jobs.cpp
Result<> start_job(const CallRef& call);
Result<> list_jobs(const CallRef& call);
Result<> show_job(const CallRef& call);
Result<> cancel_job(const CallRef& call);
Result<> edit_and_replay(const CallRef& call);
// In a cluster, of the one that the path names. There may be no such journal.
engine::Home home_of_job(const Call& call);

// files.cpp
Result<> list_files(const CallRef& call);
Result<> show_file(const CallRef& call);
Result<> download_file(const CallRef& call);
Result<> upload_file(const CallRef& call);
Result<> delete_file(const CallRef& call);

// journeys.cpp
Result<> list_journeys(const CallRef& call);
Result<> show_journey(const CallRef& call);
// For the main engine, which joins the pieces.
Result<> search_own_journal(const CallRef& call, Bytes transcript);

// trace.cpp
Result<> show_trace(const CallRef& call);
json::object survey_trace(Call& call);

// systems.cpp
Result<> pause_system(const CallRef& call);
Result<> resume_system(const CallRef& call);
// What a system, a group or a route shows besides its definition. It may come back in a PUT.
void add_progress(const Call& call, const definitions::Kind& kind, definitions::Item& item);
void remove_progress(json::value& item);
// Those that only systems name. Each group then says whether it is `defined`.
void add_undefined_groups(const Call& call, std::vector<definitions::Item>& groups);

// alerts.cpp
Result<> list_alerts(const CallRef& call);
Result<> list_alert_kinds(const CallRef& call);
Result<> list_silences(const CallRef& call);
Result<> add_silence(const CallRef& call);
Result<> end_silence(const CallRef& call);
Result<> test_receiver(const CallRef& call);
// The part of add_progress() for receivers and bots.
void add_alerting_progress(const Call& call, const definitions::Kind& kind,
                           definitions::Item& item);

// restarts.cpp
Result<> restart_node(const CallRef& call);
Result<> restart_connectors(const CallRef& call);

// adapters.cpp
Result<> list_adapters(const CallRef& call);
Result<> show_adapter(const CallRef& call);
// The one that ends the route's path.
Result<> order_adapter(const CallRef& call);
Result<> command_adapter(const CallRef& call);
Result<> list_results(const CallRef& call);
Result<> forget_adapter(const CallRef& call);

// enrolments.cpp
Result<> enrol_adapter(const CallRef& call);
Result<> revoke_adapter(const CallRef& call);

// route_tests.cpp
Result<> test_route(const CallRef& call);

// items.cpp, for the route's kind of definition
Result<> list_items(const CallRef& call);
Result<> list_groups(const CallRef& call);
Result<> list_error_codes(const CallRef& call);
Result<> show_items(const CallRef& call);
Result<> show_item(const CallRef& call);
Result<> put_item(const CallRef& call);
Result<> put_bus_item(const CallRef& call);
Result<> delete_item(const CallRef& call);
Result<> put_host(const CallRef& call);
Result<> put_limit(const CallRef& call);
Result<> list_limits(const CallRef& call);

// accounts.cpp
Result<> show_caller(const CallRef& call);
Result<> show_user(const CallRef& call);
Result<> list_users(const CallRef& call);
Result<> list_users_without_rights(const CallRef& call);
Result<> delete_users(const CallRef& call);
Result<> list_tokens(const CallRef& call);
Result<> issue_token(const CallRef& call);
Result<> revoke_token(const CallRef& call);
Result<> list_audit(const CallRef& call);

// documents.cpp
Result<> export_definitions(const CallRef& call);
Result<> import_definitions(const CallRef& call);
Result<> list_versions(const CallRef& call);
Result<> show_version(const CallRef& call);
Result<> restore_version(const CallRef& call);

}  // namespace waybill::api
