#include "postgres/schema.hpp"

#include "base/log.hpp"

namespace waybill::postgres {
namespace {

// Why a commit may be lost in a failover, or null. Patroni's strict mode leaves a '*' there when it
// has no standby, and commits then wait. Without that mode it empties the setting.
constexpr Bytes hazard = R"(
  CASE
    WHEN btrim(current_setting('synchronous_standby_names')) = '' THEN
      'it has no synchronous standby (synchronous_standby_names is empty), so a failover would '
      'lose confirmed messages. Turn on Patroni''s synchronous_mode and synchronous_mode_strict, '
      'or the equivalent. If there is only one server, set cluster.single_database = true'
    WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
      'synchronous_commit is ' || current_setting('synchronous_commit') || ' although Waybill has '
      'turned it on. A pooler in between must give each connection a session of its own'
    WHEN current_setting('fsync') = 'off' THEN
      'fsync is off, so a power cut would lose confirmed messages'
  END)";

// The tables that change all the time leave room in their pages, so that an update stays in its
// page and needs no vacuum. A document's key may be longer than an index allows: hence `handle`.
constexpr Bytes tables = R"(
  CREATE SEQUENCE runs;
  CREATE TABLE cluster (
    version integer NOT NULL,
    secret text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text,
    is_importing boolean NOT NULL DEFAULT false
  );
  CREATE TABLE nodes (
    name text PRIMARY KEY,
    run bigint NOT NULL,
    address text NOT NULL,
    version text NOT NULL,
    state smallint NOT NULL,
    joined timestamptz NOT NULL,
    lease timestamptz NOT NULL
  ) WITH (fillfactor = 20);
  CREATE TABLE holdings (
    journal integer PRIMARY KEY,
    holder bigint NOT NULL DEFAULT 0,
    is_running boolean NOT NULL DEFAULT false,
    wish text NOT NULL DEFAULT '',
    trouble text NOT NULL DEFAULT '',
    failed_on text NOT NULL DEFAULT '',
    retry timestamptz NOT NULL DEFAULT 'epoch'
  ) WITH (fillfactor = 50);
  CREATE TABLE journals (
    number integer PRIMARY KEY,
    run bigint NOT NULL DEFAULT 0,
    batch bigint NOT NULL DEFAULT 0
  ) WITH (fillfactor = 20);
  CREATE TABLE files (
    part text PRIMARY KEY,
    journal integer NOT NULL,
    name text,
    size bigint
  );
  CREATE INDEX ON files (journal) WHERE name IS NULL;
  CREATE TABLE part_pattern (start bigint, batch bigint, bytes bytea);
  ALTER TABLE part_pattern ALTER bytes SET STORAGE PLAIN;
  CREATE INDEX ON part_pattern (start);
  CREATE TABLE documents (
    journal integer,
    kind text,
    handle bytea,
    key bytea NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (journal, kind, handle)
  );
)";

// `vouch` must stay in every later schema, since it is how a running node learns of one.
constexpr Bytes functions = R"(
  CREATE FUNCTION handle_of(key bytea) RETURNS bytea IMMUTABLE LANGUAGE sql AS $$
    SELECT CASE WHEN length(key) <= 1024 THEN key ELSE substr(key, 1, 1024) || sha256(key) END
  $$;

  CREATE FUNCTION fence(journal integer, own_run bigint, own_batch bigint) RETURNS void
  LANGUAGE plpgsql AS $$ BEGIN
    UPDATE journals SET batch = batch + 1
    WHERE number = journal AND run = own_run AND batch = own_batch;
    IF NOT FOUND THEN
      RAISE 'batch % of run % is not the next in journal %', own_batch, own_run, journal
      USING ERRCODE = '{fenced}';
    END IF;
  END $$;

  CREATE FUNCTION witness(journal integer, own_run bigint, next_batch bigint) RETURNS void
  LANGUAGE plpgsql AS $$ BEGIN
    PERFORM FROM journals WHERE number = journal AND (run, batch) >= (own_run, next_batch);
    IF NOT FOUND THEN
      RAISE 'this server lacks commits of run %, so it is no longer the primary', own_run
      USING ERRCODE = '{fenced}';
    END IF;
  END $$;

  CREATE FUNCTION vouch(known_version integer, needs_standby boolean) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    cause text := CASE WHEN needs_standby THEN {hazard} END;
  BEGIN
    IF cause IS NULL AND (SELECT version FROM cluster) > known_version THEN
      cause := 'a newer release of Waybill has changed its schema: run that release here too';
    END IF;
    IF cause IS NOT NULL THEN
      RAISE '%', cause USING ERRCODE = '{unsafe}';
    END IF;
  END $$;

  CREATE FUNCTION unblock(journal integer) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity, journals
    WHERE number = journal AND backend_xid = journals.xmax AND wait_event_type = 'Client'
  $$;

  CREATE FUNCTION add_part(owner integer, part text, name text) RETURNS void
  LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('CREATE TABLE %I (LIKE part_pattern INCLUDING ALL) '
                   'WITH (autovacuum_enabled = false)', part);
    INSERT INTO files VALUES (part, owner, name, NULL);
  END $$;

  CREATE FUNCTION end_of(part text) RETURNS bigint STABLE LANGUAGE plpgsql AS $$
  DECLARE
    size bigint;
  BEGIN
    EXECUTE format('SELECT max(start + length(bytes)) FROM %1$I '
                   'WHERE start > (SELECT max(start) FROM %1$I) - {slice}', part) INTO size;
    RETURN coalesce(size, 0);
  END $$;

  CREATE FUNCTION sweep(owner integer) RETURNS boolean LANGUAGE plpgsql
  SET lock_timeout = '20ms' AS $$
  DECLARE
    retired text;
    dropped integer := 0;
  BEGIN
    IF NOT pg_try_advisory_xact_lock({sweeping}, owner) THEN
      RETURN false;
    END IF;
    PERFORM set_config('synchronous_commit', 'off', true);
    FOR retired IN
      SELECT part FROM files WHERE journal = owner AND name IS NULL FOR UPDATE SKIP LOCKED
    LOOP
      BEGIN
        EXECUTE format('DROP TABLE IF EXISTS %I', retired);
        DELETE FROM files WHERE part = retired;
        dropped := dropped + 1;
      EXCEPTION WHEN lock_not_available THEN
        EXIT;
      END;
      EXIT WHEN dropped = 16;
    END LOOP;
    RETURN NOT EXISTS (SELECT FROM files WHERE journal = owner AND name IS NULL);
  END $$;
)";

constexpr Bytes has_schema =
    "EXISTS (SELECT FROM pg_tables WHERE schemaname = 'waybill' AND tablename = 'cluster')";

constexpr Bytes creation = R"(
  DO $make$ BEGIN
    PERFORM pg_advisory_xact_lock(7700001);
    IF {has_schema} THEN
      RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'waybill') THEN
      CREATE SCHEMA waybill;
    END IF;
    {tables}
    {functions}
    INSERT INTO cluster (version) VALUES ({version});
    INSERT INTO journals (number) SELECT generate_series(0, {count} - 1);
    INSERT INTO holdings (journal) SELECT number FROM journals;
  END $make$)";

Result<std::vector<std::string>> first_row(Database& database, const std::string& query) {
  auto rows = rows_of(database.run(query));
  WAYBILL_TRY(rows);
  if (rows->values.empty()) {
    return fail(Errc::damaged, "the database: the table waybill.cluster is empty");
  }
  return std::move(rows->values.front());
}

Result<> make_schema(Database& database, size_t journal_count) {
  const auto found = first_row(database, fmt::format("SELECT {}", has_schema));
  WAYBILL_TRY(found);
  if (number_in(found->front()) != 0) {
    return {};
  }
  const std::string all_functions =
      fmt::format(functions, fmt::arg("hazard", hazard), fmt::arg("fenced", fenced_state),
                  fmt::arg("unsafe", unsafe_state), fmt::arg("slice", slice_size),
                  fmt::arg("sweeping", sweeping_lock));
  const auto made = rows_of(database.run(
      fmt::format(creation, fmt::arg("has_schema", has_schema), fmt::arg("tables", tables),
                  fmt::arg("functions", all_functions), fmt::arg("version", schema_version),
                  fmt::arg("count", journal_count))));
  WAYBILL_TRY(made);
  return {};
}

Result<> check_safety(Database& database, Safety safety) {
  const auto row = first_row(database, fmt::format("SELECT {}, current_setting('fsync')", hazard));
  WAYBILL_TRY(row);
  if (safety == Safety::standby && !row->front().empty()) {
    return fail(Errc::precondition_failed, "the database: {}", row->front());
  }
  if (row->back() == "off") {
    log_warning("the database runs with fsync off, so a power cut can lose confirmed messages");
  }
  return {};
}

}  // namespace

Result<size_t> prepare_schema(Database& database, Safety safety, size_t journal_count,
                              Purpose purpose) {
  WAYBILL_TRY(check_safety(database, safety));
  WAYBILL_TRY(make_schema(database, journal_count));
  // By itself, since a newer schema may have nothing else in common with this one.
  const auto version = first_row(database, "SELECT version FROM cluster");
  WAYBILL_TRY(version);
  if (const int64_t found = number_in(version->front()); found > schema_version) {
    return fail(Errc::not_implemented,
                "the database has schema {}, but this Waybill reads schema {}: use the newer "
                "release that wrote it",
                found, schema_version);
  }
  const auto row =
      first_row(database, "SELECT is_importing, (SELECT count(*) FROM journals) FROM cluster");
  WAYBILL_TRY(row);
  if (purpose == Purpose::serve && number_in(row->front()) != 0) {
    return fail(Errc::precondition_failed,
                "an import into this cluster has not finished: wait for it, or run `waybill "
                "cluster import` or `waybill restore` again");
  }
  return number_in(row->back());
}

const std::string& safety_check(Safety safety) {
  static const std::string with_standby = fmt::format("SELECT vouch({}, true)", schema_version);
  static const std::string alone = fmt::format("SELECT vouch({}, false)", schema_version);
  return safety == Safety::standby ? with_standby : alone;
}

}  // namespace waybill::postgres
