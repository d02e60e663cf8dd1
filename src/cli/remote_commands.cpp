#include "cli/remote_commands.hpp"

#include "cli/bus_commands.hpp"
#include "cli/command.hpp"
#include "cli/message_commands.hpp"

namespace waybill::cli {
namespace {

using Kind = remote::Subject::Kind;

Command add_kind(const Command& group, Text name, Text help, Kind kind, remote::Subject& to) {
  const Command command =
      group.add(name, help, group.is_named("declare") ? remote::declare : remote::remove, to);
  command.when_chosen([&to, kind] { to.kind = kind; });
  if (kind != Kind::vhost && kind != Kind::user && kind != Kind::token &&
      kind != Kind::connection) {
    command.vhost();
  }
  return command;
}

void add_listing(const Command& root, remote::Listing& to) {
  root.add("status", "Show the broker's version, alarms and totals", remote::status).json();

  const Command list = root.add("list", "List queues, users and the rest", remote::list, to);
  list.required("kind", to.kind, "What to list").one_of(remote::listable_kinds());
  list.vhost("Only those of this virtual host");
  list.text("--name", to.name, "TEXT", "Only those with this in their name");
  list.text("--sort", to.sort, "COLUMN", "Sort by this column");
  list.flag("--reverse", to.reverse, "Reverse the order");
  list.texts("--columns", to.columns, "A,B", "Show these columns").with_commas();
  list.number("--limit", to.limit, 1, "Show at most this many");
  list.json();
}

void add_arguments(const Command& command, remote::Subject& to) {
  command.texts("--arg", to.arguments, "KEY=VALUE", "An argument; may be repeated");
}

void add_binding(const Command& group, remote::Subject& to) {
  const Command binding = add_kind(group, "binding", "A binding", Kind::binding, to);
  binding.required("source", to.name, "The exchange");
  binding.required("destination", to.destination, "The queue");
  binding.text("routing-key", to.routing_key, "", "By default empty");
  binding.flag("--to-exchange", to.to_exchange, "The destination is an exchange");
  add_arguments(binding, to);
}

Command add_named(const Command& group, Text name, Text help, Kind kind, remote::Subject& to) {
  const Command command = add_kind(group, name, help, kind, to);
  command.required("name", to.name, "Its name");
  return command;
}

Command add_permission(const Command& group, remote::Subject& to) {
  const Command command =
      add_kind(group, "permission", "A user's rights in a virtual host", Kind::permission, to);
  command.required("user", to.name, "The user");
  return command;
}

Command add_limit(const Command& group, remote::Subject& to) {
  const Command command =
      add_kind(group, "vhost-limit", "A limit of a virtual host", Kind::vhost_limit, to);
  command.required("name", to.name, "The limit").one_of({"max-connections", "max-queues"});
  return command;
}

void add_declare_topology(const Command& group, remote::Subject& to) {
  const Command queue = add_named(group, "queue", "A queue", Kind::queue, to);
  const Command exchange = add_named(group, "exchange", "An exchange", Kind::exchange, to);
  exchange.text("--type", to.type, "TYPE", "direct (the default), fanout, topic or headers");
  exchange.flag("--internal", to.internal, "Only other exchanges may publish to it");
  for (const Command& command : {queue, exchange}) {
    command.flag("--transient", to.transient, "It does not survive a restart");
    command.flag("--auto-delete", to.auto_delete, "Delete it when its last user leaves");
    add_arguments(command, to);
  }
  add_binding(group, to);
  add_named(group, "vhost", "A virtual host", Kind::vhost, to)
      .text("--description", to.description, "TEXT", "What it is for");
  for (const Command& policy :
       {add_named(group, "policy", "A policy", Kind::policy, to),
        add_named(group, "operator-policy", "An operator policy", Kind::operator_policy, to)}) {
    policy.required("pattern", to.pattern, "A regular expression for the names it applies to");
    policy.texts("--set", to.arguments, "KEY=VALUE", "A setting; may be repeated").required();
    policy.text("--apply-to", to.apply_to, "WHAT", "queues, exchanges or all");
    policy.number("--priority", to.priority, INT32_MIN, "The highest that matches wins");
  }
  add_limit(group, to).number("value", to.limit, -1, "-1 is no limit").required();
}

void add_declare_access(const Command& group, remote::Subject& to) {
  const Command user = add_named(
      group, "user", "A user; the password is asked for, or read from input", Kind::user, to);
  user.text("--tags", to.tags, "A,B", "Such as administrator; by default they stay as they are");
  user.flag("--keep-password", to.keep_password, "Change only the tags");

  const Command permission = add_permission(group, to);
  permission.text("--configure", to.configure, "REGEX", "What it may declare and delete");
  permission.text("--write", to.write, "REGEX", "What it may publish to");
  permission.text("--read", to.read, "REGEX", "What it may consume from");

  const Command token = add_named(group, "token", "An API token, printed once", Kind::token, to);
  token.text("--user", to.user, "NAME", "Whose it is; by default yours");
  token.text("--expires-in", to.expires_in, "TIME", "Such as 30d; by default never");
  token.json();
}

void add_delete(const Command& group, remote::Subject& to) {
  const Command queue = add_named(group, "queue", "A queue and its messages", Kind::queue, to);
  queue.flag("--if-empty", to.if_empty, "Only if it has no messages");
  queue.flag("--if-unused", to.if_unused, "Only if it has no consumers");
  add_named(group, "exchange", "An exchange", Kind::exchange, to)
      .flag("--if-unused", to.if_unused, "Only if it has no bindings");
  add_binding(group, to);
  add_named(group, "vhost", "A virtual host and all that is in it", Kind::vhost, to);
  add_named(group, "policy", "A policy", Kind::policy, to);
  add_named(group, "operator-policy", "An operator policy", Kind::operator_policy, to);
  add_limit(group, to);
  add_named(group, "user", "A user", Kind::user, to);
  add_permission(group, to);
  add_kind(group, "token", "An API token", Kind::token, to).required("id", to.name, "As listed");
  add_named(group, "connection", "A client's connection", Kind::connection, to)
      .text("--reason", to.reason, "TEXT", "What the client is told");
}

void add_publish(const Command& root, remote::Publication& to) {
  const Command publish = root.add("publish", "Publish a message", remote::publish, to);
  publish.required("routing-key", to.routing_key, "Without --exchange, the name of a queue");
  const Option body = publish.text("body", to.body, "", "By default standard input");
  publish.text("-e,--exchange", to.exchange, "NAME", "The exchange");
  publish.text("--file", to.file, "FILE", "Read the body from this file").excludes(body);
  publish.flag("--lines", to.lines, "Each line of the input is a message").excludes(body);
  publish.texts("-H,--header", to.headers, "KEY=VALUE", "A header; may be repeated");
  publish.texts("-p,--property", to.properties, "KEY=VALUE", "Such as content_type=text/xml");
  publish.flag("--transient", to.transient, "The message need not survive a restart");
  publish.vhost();
  publish.json("Print the number published as JSON");
}

void add_reading(const Command& root, remote::Reading& to) {
  const Command consume =
      root.add("consume", "Take messages from a queue and print them", remote::consume, to);
  consume.required("queue", to.name, "The queue");
  consume.flag("-f,--follow", to.follow, "Wait for more when the queue is empty");

  const Command tail =
      root.add("tail", "Print copies of what passes through an exchange", remote::tail, to);
  tail.required("exchange", to.name, "The exchange");
  tail.text("routing-key", to.routing_key, "", "By default all");
  tail.flag("--force", to.force, "Even if one more binding changes what the exchange does");

  for (const Command& command : {consume, tail}) {
    command.number("-n,--count", to.count, 1, "Stop after this many");
    command.flag("--raw", to.raw, "Print the bodies exactly, with nothing between them")
        .excludes(command.json("Print each message as a line of JSON"));
    command.vhost();
  }
}

void add_definitions(const Command& root, remote::Transfer& to) {
  const Command apply = root.add("apply", "Make the broker match a file of definitions",
                                 remote::apply_definitions, to);
  apply.text("file", to.file, "FILE", "YAML or JSON; - is standard input").required();
  apply.flag("--prune", to.prune, "Of the kinds in the file, remove what it does not name");
  apply.vhost("Apply it to this virtual host");

  const Command save =
      root.add("export", "Write the definitions to a file", remote::export_definitions, to);
  save.text("file", to.file, "FILE", "By default standard output");
  save.flag("--secrets", to.secrets, "Include password hashes, tokens and keys");
  save.vhost("Only those of this virtual host");
  save.json("Write RabbitMQ's JSON rather than YAML");

  const Command history =
      root.add("history", "List the versions of the definitions", remote::history, to);
  history.number("version", to.version, 1, "Show what this one changed");
  history.json();

  const Command rollback =
      root.add("rollback", "Return the definitions to a version", remote::rollback, to);
  rollback.number("version", to.version, 0, "The version").required();

  for (const Command& command : {apply, rollback}) {
    command.flag("--dry-run", to.dry_run, "Show the changes, and make none");
    command.json();
  }
}

void add_backups(const Command& root, std::string& file, remote::ScheduleChoice& to) {
  const Command backup =
      root.add("backup", "Save all the data of a running broker or cluster", remote::back_up, file);
  backup.text("file", file, "FILE", "Where to; - is standard output").required();
  backup.json();
  const Command schedules = root.add("schedules", "Show the scheduled backups, expiry and vacuum",
                                     remote::list_schedules);
  schedules.json();
  const Command run = schedules.add("run", "Run one now", remote::run_schedule, to);
  run.required("name", to.name, "The schedule");
  run.flag("--no-wait", to.no_wait, "Only set it going");
  run.json();
}

void add_cluster(const Command& root, remote::ClusterOrder& to) {
  const Command cluster = root.add_group("cluster", "See and steer a cluster", "Commands");
  cluster.add("status", "Show the nodes, the journals and the database", remote::cluster_status)
      .json();
  const Command rebalance = cluster.add("rebalance", "Spread the journals evenly over the nodes",
                                        remote::rebalance_cluster, to);
  const Command retire = cluster.add("retire", "Have a node hand its journals over and leave",
                                     remote::retire_node, to);
  retire.required("node", to.node, "Its name");
  for (const Command& command : {rebalance, retire}) {
    command.text("--timeout", to.timeout, "TIME", "How long to wait; by default 10m")
        .excludes(command.flag("--no-wait", to.no_wait, "Only set it going"));
    command.json();
  }
}

}  // namespace

void add_remote_commands(CLI::App& app, RemoteCall& call) {
  const Command root(app, call, "Administration");
  root.add_connection();
  add_listing(root, call.listing);
  const Command declare = root.add_group("declare", "Make or change a queue, a user and the rest");
  add_declare_topology(declare, call.subject);
  add_declare_access(declare, call.subject);
  const Command deleting = root.add_group("delete", "Delete a queue, a user and the rest");
  add_delete(deleting, call.subject);
  const Command purge =
      root.add("purge", "Discard a queue's ready messages", remote::purge, call.subject.name);
  purge.required("queue", call.subject.name, "The queue");
  purge.vhost();
  add_publish(root, call.publication);
  add_reading(root, call.reading);
  add_definitions(root, call.transfer);
  add_cluster(root, call.cluster_order);
  add_backups(root, call.transfer.file, call.schedule);
  add_message_commands(Command(app, call, "Finding and mending messages"), call);
  add_bus_commands(Command(app, call, "The bus"), deleting, call);
}

}  // namespace waybill::cli
