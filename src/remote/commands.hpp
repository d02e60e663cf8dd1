// The commands that administer a running broker through its HTTP API, and their options. Each
// prints its own result. One thread.
#pragma once

#include <optional>
#include <vector>

#include "base/error.hpp"

namespace waybill::remote {

// What every command takes.
struct Options {
  std::string url;  // empty: WAYBILL_URL, or the default
  std::string ca;
  std::string cert;
  std::string key;
  std::optional<std::string> vhost;
  bool json = false;

  std::string vhost_or_default() const { return vhost.value_or("/"); }
};

// What scripts see of a command's failure.
int exit_code(const Error& error);

struct Listing {
  std::string kind;
  std::string name;
  std::string sort;
  bool reverse = false;
  std::vector<std::string> columns;
  unsigned limit = 0;  // 0: every row, or the latest 100 of the audit log
};

std::vector<std::string> listable_kinds();
Result<> list(const Options& options, const Listing& listing);
Result<> status(const Options& options);

// What is declared or deleted. Each kind reads only its own fields.
struct Subject {
  enum class Kind : uint8_t {
    queue,
    exchange,
    binding,
    vhost,
    user,
    permission,
    policy,
    operator_policy,
    vhost_limit,
    token,
    connection,
  };

  Kind kind = Kind::queue;
  std::string name;                    // of a binding, its source; of a permission, its user
  std::vector<std::string> arguments;  // KEY=VALUE; of a policy, its definition
  std::string type;
  bool transient = false;
  bool auto_delete = false;
  bool internal = false;
  bool if_empty = false;
  bool if_unused = false;
  std::string destination;
  std::string routing_key;
  bool to_exchange = false;
  std::optional<std::string> description;
  std::optional<std::string> tags;
  bool keep_password = false;
  std::string configure;
  std::string write;
  std::string read;
  std::string pattern;
  std::string apply_to;
  int64_t priority = 0;
  int64_t limit = 0;
  std::string user;
  std::string expires_in;
  std::string reason;
};

Result<> declare(const Options& options, const Subject& subject);
Result<> remove(const Options& options, const Subject& subject);
Result<> purge(const Options& options, const std::string& queue_name);

struct Publication {
  std::string exchange;
  std::string routing_key;
  std::optional<std::string> body;
  std::string file = "-";  // read if there is no body; "-" is standard input
  bool lines = false;
  bool transient = false;
  std::vector<std::string> headers;     // KEY=VALUE
  std::vector<std::string> properties;  // KEY=VALUE
};

Result<> publish(const Options& options, const Publication& publication);

struct Reading {
  std::string name;  // the queue to consume, or the exchange to tail
  std::optional<std::string> routing_key;
  uint64_t count = UINT64_MAX;
  bool follow = false;
  bool raw = false;
  bool force = false;
};

Result<> consume(const Options& options, const Reading& reading);
Result<> tail(const Options& options, const Reading& reading);

struct Transfer {
  std::string file = "-";  // "-" is standard input or output
  uint64_t version = 0;    // 0: none
  bool dry_run = false;
  bool prune = false;
  bool secrets = false;
};

Result<> apply_definitions(const Options& options, const Transfer& transfer);
Result<> export_definitions(const Options& options, const Transfer& transfer);
Result<> history(const Options& options, const Transfer& transfer);
Result<> rollback(const Options& options, const Transfer& transfer);

}  // namespace waybill::remote
