#include "membership/register.hpp"

#include "base/encodings.hpp"
#include "base/version.hpp"
#include "membership/allotment.hpp"
#include "net/passage.hpp"

namespace waybill::membership {
namespace {

using postgres::number_in;
using Parameter = postgres::Database::Parameter;

constexpr Duration statement_timeout = 2s;
constexpr Duration measure_interval = 5s;
constexpr Duration rest_after_trouble = 5s;

// The statements spell these out.
static_assert(NodeState{0} == NodeState::running && NodeState{1} == NodeState::stopping &&
              NodeState{2} == NodeState::retiring && NodeState{3} == NodeState::stopped &&
              NodeState{4} == NodeState::dead);

// It is held until the commit shows, so that no run appears after a higher one. Until then, those
// who saw the higher one would have taken it to be over.
constexpr const char* with_turn =
    "WITH turn AS MATERIALIZED (SELECT pg_advisory_xact_lock(7700002))";

// One statement, for one snapshot. Nodes come first.
constexpr const char* look_query = R"(
  SELECT -1 AS journal, name COLLATE "C" AS name, run, address, version, state::bigint,
         (extract(epoch FROM now() - joined) * 1000)::bigint,
         (extract(epoch FROM lease - now()) * 1000)::bigint
  FROM nodes
  UNION ALL
  SELECT journal, wish, run, trouble, failed_on, holder, is_running::integer,
         (extract(epoch FROM retry - now()) * 1000)::bigint
  FROM holdings JOIN journals ON number = journal
  ORDER BY journal, name)";

Parameter parameter_of(Run run) {
  return Parameter::number(static_cast<int64_t>(run));
}

Parameter parameter_of(size_t number) {
  return Parameter::number(static_cast<int64_t>(number));
}

Parameter parameter_of(Duration time) {
  return Parameter::text(fmt::format("{} ms", time.count()));
}

Run run_in(Bytes value) {
  return static_cast<Run>(number_in(value));
}

postgres::Database::Address with_timeout(postgres::Database::Address address) {
  address.timeout = statement_timeout;
  return address;
}

void add_node(Bulletin& bulletin, const std::vector<std::string>& row) {
  const NodeStatus& node = bulletin.status.nodes.emplace_back(
      NodeStatus{.name = row[1],
                 .run = run_in(row[2]),
                 .address = row[3],
                 .version = row[4],
                 .state = static_cast<NodeState>(number_in(row[5])),
                 .age = Duration(number_in(row[6])),
                 .lease_left = Duration(number_in(row[7]))});
  if (node.is_alive()) {
    bulletin.view.fronts.push_back({node.run, node.name, node.address});
  }
}

void add_journal(Bulletin& bulletin, const std::vector<std::string>& row) {
  bulletin.holdings.push_back(
      {.holder = run_in(row[5]), .failed_on = row[4], .rest_left = Duration(number_in(row[7]))});
  JournalStatus journal{.run = run_in(row[2]), .wish = row[1], .trouble = row[3]};
  cluster::Holder holder;
  if (const NodeStatus* node = bulletin.find_life(bulletin.holdings.back().holder)) {
    journal.node = node->name;
    journal.is_running = number_in(row[6]) != 0;
    holder = {journal.run, node->name, node->address};
  }
  bulletin.status.journals.push_back(std::move(journal));
  bulletin.view.homes.push_back(std::move(holder));
}

}  // namespace

postgres::Safety safety_of(const Settings& settings) {
  return settings.is_single_database == true ? postgres::Safety::single_database
                                             : postgres::Safety::standby;
}

Register::Register(Settings settings, postgres::Database::Address address)
    : settings_(std::move(settings)), database_(with_timeout(std::move(address)), &interruption_) {}

Result<Register::Rows> Register::ask(const std::string& query) {
  auto rows = postgres::rows_of(database_.run(query));
  WAYBILL_TRY(rows);
  return std::move(rows->values);
}

Result<Register::Rows> Register::write(const std::string& statement, const Parameters& parameters) {
  auto rows = postgres::rows_of(
      database_.run_and_check(statement, parameters, postgres::safety_check(safety_of(settings_))));
  WAYBILL_TRY(rows);
  return std::move(rows->values);
}

Result<> Register::change(const std::string& statement, const Parameters& parameters) {
  WAYBILL_TRY(write(statement, parameters));
  return {};
}

Result<Register::Introduction> Register::prepare() {
  auto count = postgres::prepare_schema(database_, safety_of(settings_),
                                        settings_.journals.value_or(Settings::usual_journals));
  WAYBILL_TRY(count);
  if (settings_.journals && *settings_.journals != *count) {
    return fail(Errc::precondition_failed,
                "cluster.journals is {}, but this cluster was made with {}, which cannot change",
                *settings_.journals, *count);
  }
  auto rows = ask("SELECT secret FROM cluster");
  WAYBILL_TRY(rows);
  if (rows->size() != 1 || rows->front().front().empty()) {
    return fail(Errc::damaged, "the table waybill.cluster must have one row, with a secret");
  }
  return Introduction{*count, rows->front().front(), net::local_host_of(database_.socket())};
}

// Nothing depends on it, so a failure only leaves the old figures.
void Register::measure_database() {
  const auto now = std::chrono::steady_clock::now();
  if (now < measure_due_) {
    return;
  }
  measure_due_ = now + measure_interval;
  measured_.is_single = settings_.is_single_database == true;
  if (const auto rows = ask("SELECT current_setting('synchronous_standby_names'), "
                            "pg_database_size(current_database())")) {
    measured_.standbys = rows->at(0)[0];
    measured_.size = number_in(rows->at(0)[1]);
  }
}

Result<Bulletin> Register::look() {
  measure_database();
  auto rows = ask(look_query);
  WAYBILL_TRY(rows);
  Bulletin bulletin;
  for (const std::vector<std::string>& row : *rows) {
    if (number_in(row[0]) < 0) {
      add_node(bulletin, row);
    } else {
      add_journal(bulletin, row);
    }
    newest_ = std::max(newest_, run_in(row[2]));  // the newest may since have left the list
  }
  bulletin.view.newest = newest_;
  bulletin.status.database = measured_;
  allot(bulletin);
  return bulletin;
}

Result<Run> Register::join(const std::string& address) {
  auto rows = write(std::string(with_turn) + R"(
      INSERT INTO nodes (name, run, address, version, state, joined, lease)
      SELECT $1, nextval('runs'), $2, $3, 0, now(), clock_timestamp() + $4::interval FROM turn
      ON CONFLICT (name) DO UPDATE
      SET run = excluded.run, address = excluded.address, version = excluded.version, state = 0,
          joined = excluded.joined, lease = excluded.lease
      WHERE nodes.state >= 3 OR nodes.lease < now()
      RETURNING run)",
                    {Parameter::text(settings_.node), Parameter::text(address),
                     Parameter::text(version()), parameter_of(settings_.lease)});
  WAYBILL_TRY(rows);
  return rows->empty() ? Run{} : run_in(rows->front().front());
}

Result<bool> Register::renew(Run life) {
  auto rows = write(
      "UPDATE nodes SET lease = clock_timestamp() + $2::interval WHERE run = $1 AND state < 3 "
      "RETURNING run",
      {parameter_of(life), parameter_of(settings_.lease)});
  WAYBILL_TRY(rows);
  return !rows->empty();
}

Result<> Register::announce_stop(Run life) {
  return change("UPDATE nodes SET state = 1 WHERE run = $1 AND state = 0", {parameter_of(life)});
}

Result<> Register::leave(Run life) {
  return change(R"(
      WITH retired AS (DELETE FROM nodes WHERE run = $1 AND state = 2)
      UPDATE nodes SET state = 3, lease = now() WHERE run = $1 AND state < 2)",
                {parameter_of(life)});
}

Result<> Register::declare_dead(Run life) {
  return change(R"(
      WITH retired AS (DELETE FROM nodes WHERE run = $1 AND state = 2 AND lease < now())
      UPDATE nodes SET state = 4 WHERE run = $1 AND state < 2 AND lease < now())",
                {parameter_of(life)});
}

Result<> Register::take(size_t journal, Run from, Run life) {
  WAYBILL_TRY(change("SELECT unblock(journal) FROM holdings WHERE journal = $1 AND holder = $2",
                     {parameter_of(journal), parameter_of(from)}));
  return change(std::string(with_turn) + R"(,
      taken AS (
        UPDATE holdings SET holder = $3, is_running = false, wish = '' FROM turn
        WHERE journal = $1 AND holder = $2
          AND EXISTS (SELECT FROM nodes WHERE run = $3 AND state = 0)
          AND NOT EXISTS (SELECT FROM nodes WHERE run = $2 AND state < 3)
        RETURNING journal)
      UPDATE journals SET run = nextval('runs') FROM taken WHERE number = taken.journal)",
                {parameter_of(journal), parameter_of(from), parameter_of(life)});
}

Result<> Register::announce_running(size_t journal, Run life) {
  return change(
      "UPDATE holdings SET is_running = true, trouble = '', failed_on = '' "
      "WHERE journal = $1 AND holder = $2",
      {parameter_of(journal), parameter_of(life)});
}

Result<> Register::release(size_t journal, Run life, const std::string& trouble) {
  if (trouble.empty()) {
    return change("UPDATE holdings SET holder = 0 WHERE journal = $1 AND holder = $2",
                  {parameter_of(journal), parameter_of(life)});
  }
  return change(
      "UPDATE holdings SET holder = 0, wish = '', trouble = $3, failed_on = $4, "
      "retry = now() + $5::interval WHERE journal = $1 AND holder = $2",
      {parameter_of(journal), parameter_of(life), Parameter::text(to_valid_utf8(trouble)),
       Parameter::text(settings_.node), parameter_of(rest_after_trouble)});
}

Result<> Register::wish(size_t journal, const std::string& node) {
  return change("UPDATE holdings SET wish = $2 WHERE journal = $1",
                {parameter_of(journal), Parameter::text(node)});
}

Result<> Register::rebalance() {
  WAYBILL_TRY(change("UPDATE holdings SET retry = 'epoch' WHERE retry <> 'epoch'"));
  auto bulletin = look();
  WAYBILL_TRY(bulletin);
  for (const Move& move : even_out(*bulletin)) {
    WAYBILL_TRY(wish(move.journal, move.node));
  }
  return {};
}

Result<> Register::retire(const std::string& node) {
  auto bulletin = look();
  WAYBILL_TRY(bulletin);
  if (bulletin->find_node(node) == nullptr) {
    return fail(Errc::not_found, "the cluster has no node '{}'", node);
  }
  auto rows = write(R"(
      WITH removed AS (DELETE FROM nodes WHERE name = $1 AND state >= 3 RETURNING run),
      marked AS (
        UPDATE nodes SET state = 2 WHERE name = $1 AND state < 3
          AND EXISTS (SELECT FROM nodes WHERE name <> $1 AND state = 0 AND lease > now())
        RETURNING run)
      SELECT run FROM removed UNION ALL SELECT run FROM marked)",
                    {Parameter::text(node)});
  WAYBILL_TRY(rows);
  if (rows->empty()) {
    return fail(Errc::precondition_failed,
                "no other node is running that could take the journals of '{}'", node);
  }
  return {};
}

}  // namespace waybill::membership
