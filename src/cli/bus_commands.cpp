#include "cli/bus_commands.hpp"

namespace waybill::cli {
namespace {

void add_silences(const Command& alerts, remote::BusChoice& to, remote::SilenceChoice& silence) {
  const Command add = alerts.add("silence", "Tell nobody of some alerts for a time",
                                 remote::silence_alerts, silence);
  add.flag("--all", silence.all, "Every alert")
      .excludes(add.text("--kind", silence.kind, "KIND", "Only alerts of this kind"))
      .excludes(add.text("--subject", silence.subject, "TEXT",
                         "Only about this; it may have *, or be group:NAME"));
  add.text("--for", silence.span, "TIME", "How long; by default 1h");
  add.text("--comment", silence.comment, "TEXT", "Why");
  add.json();
  alerts.add("silences", "List the silences", remote::list_silences).json();
  alerts.add("unsilence", "End a silence", remote::end_silence, to)
      .required("id", to.name, "The silence");
  alerts.add("test", "Send a receiver a test", remote::test_receiver, to)
      .required("receiver", to.name, "Its name");
}

void add_lists(const Command& root, remote::BusChoice& to, remote::SilenceChoice& silence) {
  const Command alerts = root.add("alerts", "List the open alerts", remote::list_alerts, to);
  alerts.flag("--all", to.all, "The resolved ones too");
  add_silences(alerts, to, silence);
  for (const Command& command :
       {root.add("systems", "List the systems and what waits for them", remote::list_systems, to),
        root.add("routes", "List the routes and what waits in them", remote::list_routes, to),
        alerts}) {
    command.text("--name", to.name, "TEXT", "Only those with this in their name or subject");
    command.json();
  }
}

void add_enrolment(const Command& adapters, remote::Enrolment& to) {
  const Command enrol = adapters.add("enrol", "Print the command that sets an adapter up, once",
                                     remote::enrol_adapter, to);
  const Command revoke =
      adapters.add("revoke", "Cut its link until it is enrolled again", remote::revoke_adapter, to);
  for (const Command& command : {enrol, revoke}) {
    command.required("address", to.address, "The system");
  }
  enrol.texts("--hub", to.urls, "URL", "The hub as the site reaches it; repeat it for reserves");
  enrol.text("--publication", to.publication, "URL", "The local system's own HTTP service");
  enrol.text("--expires-in", to.expires_in, "TIME", "The token's life; by default 24h");
  enrol.json();
}

void add_adapters(const Command& root, remote::BusChoice& to, remote::Enrolment& enrolment) {
  const Command adapters =
      root.add("adapters", "List the adapters and their health", remote::show_adapters, to);
  adapters.text("--state", to.kind, "STATE", "Only those in this state")
      .one_of({"ok", "warning", "failed"});
  adapters.json();
  const Command show = adapters.add("show", "Show all about one", remote::show_adapters, to);
  show.required("address", to.name, "The system");
  show.json();
  for (const auto& [name, help] :
       {std::pair<Text, Text>{"restart", "Have it stop cleanly and start again"},
        {"retry", "Run the failed step of its command again, and go on"},
        {"unblock", "Give up its command"},
        {"forget", "Take one that is gone for good off the list"}}) {
    const Command order = adapters.add(name, help, remote::order_adapter, to);
    order.when_chosen([&to, name] { to.kind = name; });
    order.required("address", to.name, "The system");
  }
  add_enrolment(adapters, enrolment);
}

void add_test(const Command& group, remote::RouteTest& to) {
  const Command test = group.add(
      "test", "Show what the routes would do with a sample; send nothing", remote::test_route, to);
  test.text("route", to.first, "FILE", "The route to try; leave it out to try all").required();
  test.text("sample", to.second, "FILE", "The message's body; - is standard input");
  test.text("--file", to.definitions, "FILE", "Take the route from these definitions");
  test.text("--source", to.source, "ADDRESS", "The sender; by default one that the route takes");
  test.text("--type,--data-type", to.data_type, "TYPE", "By default one that the route takes");
  test.text("--action,--data-action", to.data_action, "ACTION", "Likewise");
  test.text("--content-type", to.content_type, "TYPE", "Such as 'text/csv; charset=windows-1251'");
  test.texts("-H,--header", to.headers, "KEY=VALUE", "A header of the envelope; may be repeated");
  test.flag("--call", to.call, "Really make the calls of 'call' steps");
  test.flag("--full", to.full, "Shorten nothing").excludes(test.json());
}

void add_files(const Command& root, const Command& deleting, remote::FileChoice& to) {
  const Command files = root.add("files", "List a bucket's files", remote::list_files, to);
  const Command file = deleting.add("file", "A file in a bucket", remote::remove_file, to);
  for (const Command& command : {files, file}) {
    command.required("bucket", to.bucket, "The bucket");
  }
  files.text("prefix", to.key, "", "Only those whose keys start with this");
  files.number("--limit", to.limit, 1, "Show at most this many");
  files.json();
  file.required("key", to.key, "Its key");
}

void add_deletion(const Command& deleting, Text name, Text plural, Text help,
                  remote::BusChoice& to) {
  const Command command = deleting.add(name, help, remote::remove_from_bus, to);
  command.when_chosen([&to, plural] { to.kind = plural; });
  command.required("name", to.name, "Its name, address or code");
}

}  // namespace

void add_bus_commands(const Command& root, const Command& deleting, RemoteCall& call) {
  remote::BusChoice& to = call.bus_choice;
  add_lists(root, to, call.silence);
  add_adapters(root, to, call.enrolment);
  const Command system = root.add_group("system", "Pause, resume or restart a system", "Commands");
  for (const Command& command :
       {system.add("pause", "Deliver nothing to it; its messages wait", remote::pause_system, to),
        system.add("resume", "Deliver to it again", remote::resume_system, to),
        system.add("restart-connectors", "Have its connectors start anew",
                   remote::restart_connectors, to)}) {
    command.required("address", to.name, "The system");
  }
  root.add_group("node", "Restart a node", "Commands")
      .add("restart", "Have it stop cleanly and start again", remote::restart_node, to)
      .required("name", to.name, "Its name, as the status has it");
  add_test(root.add_group("route", "Try a route on a sample", "Commands"), call.route_test);
  add_deletion(deleting, "system", "systems", "A system and the messages that wait for it", to);
  add_deletion(deleting, "group", "groups", "A group's own list of members", to);
  add_deletion(deleting, "route", "routes", "A route; what waits for its steps is parked", to);
  add_deletion(deleting, "error-code", "error-codes", "An error code of your own", to);
  add_deletion(deleting, "bucket", "buckets", "A bucket, but not its files", to);
  add_deletion(deleting, "retry-policy", "retry-policies", "A retry policy", to);
  add_deletion(deleting, "hook", "hooks", "A webhook", to);
  add_deletion(deleting, "schedule", "schedules", "A schedule; a built-in one is reset", to);
  add_files(root, deleting, call.file_choice);
}

}  // namespace waybill::cli
