#include "postgres/tables.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace waybill::postgres {
namespace {

using Parameter = Database::Parameter;
using Statement = Database::Statement;

constexpr Duration between_tries = 200ms;
constexpr Duration time_to_take_effect = 1s;
constexpr Bytes undefined_table = "42P01";

// Rows that fill a page cost a quarter of what TOAST's do, and are never compressed.
constexpr Bytes insert_slices = R"(
  INSERT INTO {part} SELECT $1::bigint + at, $2, substr($3::bytea, at + 1, {slice})
  FROM generate_series(0, length($3::bytea) - 1, {slice}) AS at)";

constexpr Bytes select_slices = R"(
  SELECT start, batch, bytes FROM {part}
  WHERE start > $1::bigint - {slice} AND start < $2 AND batch < $3)";

constexpr const char* change_documents = R"(
  WITH changes AS (
    SELECT convert_from(kind, 'UTF8') AS kind, handle_of(key) AS handle, key, body
    FROM unnest($2::bytea[], $3::bytea[], $4::bytea[]) AS given (kind, key, body)
  ), removed AS (
    DELETE FROM documents WHERE ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM documents
              WHERE journal = $1 AND kind = changes.kind AND handle = changes.handle)
      FROM changes WHERE body IS NULL))
  )
  INSERT INTO documents SELECT $1, * FROM changes WHERE body IS NOT NULL
  ON CONFLICT (journal, kind, handle) DO UPDATE SET body = excluded.body)";

std::string on_part(Bytes statement, const std::string& part) {
  return fmt::format(fmt::runtime(statement), fmt::arg("part", quoted_name(part)),
                     fmt::arg("slice", slice_size));
}

Parameter number(uint64_t value) {
  return Parameter::number(static_cast<int64_t>(value));
}

Result<Database::Rows> result_of(Database::Outcome outcome) {
  if (outcome) {
    return std::move(*outcome);
  }
  Error error = outcome.error().error();
  error.code = outcome.error().state == undefined_table ? Errc::not_found : error.code;
  return std::unexpected(std::move(error));
}

class PostgresTables final : public Tables {
 public:
  PostgresTables(const Database::Address& address, Safety safety, unsigned journal)
      : safety_(safety),
        journal_(number(journal)),
        writer_(address, &interruption_),
        reader_(address, &interruption_) {}

  Result<> append(uint64_t run, uint64_t batch_number, const Batch& batch) override {
    std::vector<Statement> all{
        {"SELECT fence($1, $2, $3)", {journal_, number(run), number(batch_number)}, true}};
    for (const auto& [part, name] : batch.created) {
      all.push_back({"SELECT add_part($1, $2, $3)", {journal_, {part}, {name}}});
    }
    for (const auto& [part, offset, bytes] : batch.writes) {
      all.push_back({on_part(insert_slices, part),
                     {number(offset), number(batch_number), Parameter::lent(bytes)},
                     true});
    }
    for (const auto& [part, size] : batch.sizes) {
      all.push_back({"UPDATE files SET size = $2 WHERE part = $1",
                     {{part}, size ? number(*size) : Parameter()}});
    }
    for (const std::string& part : batch.retired) {
      all.push_back({"UPDATE files SET name = NULL WHERE part = $1", {{part}}});
    }
    if (!batch.documents.empty()) {
      all.push_back(change_of_documents(batch));
    }
    WAYBILL_TRY(write(all));
    note_safe(run, batch_number + 1);
    return {};
  }

  Result<std::optional<uint64_t>> touch(uint64_t run) override {
    const auto rows =
        write({{"UPDATE journals SET batch = batch WHERE number = $1 AND run = $2 RETURNING batch",
                {journal_, number(run)}}});
    WAYBILL_TRY(rows);
    if (rows->values.empty()) {
      return std::nullopt;
    }
    const auto next = static_cast<uint64_t>(number_in(rows->values.front().front()));
    note_safe(run, next);
    return next;
  }

  Result<std::vector<Listed>> files() override {
    const auto rows = query(
        "SELECT part, name, coalesce(size, end_of(part)), size IS NOT NULL FROM files "
        "WHERE journal = $1 AND name IS NOT NULL",
        {journal_});
    WAYBILL_TRY(rows);
    std::vector<Listed> files;
    for (const auto& row : rows->values) {
      files.push_back(
          {row[0], row[1], static_cast<uint64_t>(number_in(row[2])), number_in(row[3]) != 0});
    }
    return files;
  }

  Result<> read(const std::string& part, uint64_t offset, std::span<char> into) override {
    return read_part(std::bind_front(&PostgresTables::run_witnessed, this), part, INT64_MAX, offset,
                     into);
  }

  Result<Documents> documents(const Range& range) override {
    const Bytes beyond = !range.bound ? ">=" : range.is_downward ? "<" : ">";
    auto rows =
        query(fmt::format("SELECT key, body FROM documents WHERE journal = $1 AND kind = $2 "
                          "AND handle {} handle_of($3) ORDER BY handle {} LIMIT $4",
                          beyond, range.is_downward ? "DESC" : "ASC"),
              {journal_, Parameter::text(range.kind), Parameter::bytes(range.bound.value_or("")),
               number(range.limit)});
    WAYBILL_TRY(rows);
    Documents found;
    for (auto& row : rows->values) {
      found.emplace_back(std::move(row[0]), std::move(row[1]));
    }
    return found;
  }

  Result<bool> sweep() override {
    const auto rows = query("SELECT sweep($1)", {journal_});
    WAYBILL_TRY(rows);
    return number_in(rows->values.front().front()) != 0;
  }

  void pause() override { interruption_.wait(between_tries); }
  void interrupt() override { interruption_.raise(); }

 private:
  Statement change_of_documents(const Batch& batch) const {
    std::vector<std::optional<Bytes>> kinds;
    std::vector<std::optional<Bytes>> keys;
    std::vector<std::optional<Bytes>> bodies;
    for (const auto& [name, body] : batch.documents) {
      kinds.emplace_back(name.first);
      keys.emplace_back(name.second);
      bodies.emplace_back(body);
    }
    return {change_documents,
            {journal_, Parameter::array(kinds), Parameter::array(keys), Parameter::array(bodies)},
            true};
  }

  // A session sees that a standby has been named a little before commits start to wait for it.
  Result<Database::Rows> write(const std::vector<Statement>& statements) {
    Database::Outcome outcome = writer_.run_and_check(statements, safety_check(safety_));
    if (!outcome) {
      was_unsafe_ |= outcome.error().state == unsafe_state;
    } else if (std::exchange(was_unsafe_, false)) {
      interruption_.wait(time_to_take_effect);
      return fail(Errc::io, "the database: its set-up has only just changed");
    }
    return result_of(std::move(outcome));
  }

  void note_safe(uint64_t run, uint64_t next_batch) {
    run_ = run;
    next_batch_ = next_batch;
  }

  // A deposed primary may go on answering, and what it lacks would pass for damage or for the
  // journal's end. So it must first show that it has all that the writer has stored.
  Database::Outcome run_witnessed(const Statement& statement) {
    const std::scoped_lock lock(reading_);
    const Statement witness{
        "SELECT witness($1, $2, $3)", {journal_, number(run_), number(next_batch_)}, true};
    Database::Outcome outcome = reader_.run_and_check({witness, statement}, "SELECT");
    if (!outcome && outcome.error().state == fenced_state) {
      reader_.try_another_server();
    }
    return outcome;
  }

  Result<Database::Rows> query(const std::string& text, const std::vector<Parameter>& parameters) {
    return result_of(run_witnessed({text, parameters}));
  }

  const Safety safety_;
  const Parameter journal_;
  Interruption interruption_;
  Database writer_;
  bool was_unsafe_ = false;
  std::atomic<uint64_t> run_ = 0;
  std::atomic<uint64_t> next_batch_ = 0;
  std::mutex reading_;
  Database reader_;
};

}  // namespace

Result<> read_part(const std::function<Database::Outcome(Statement)>& run, const std::string& part,
                   uint64_t below_batch, uint64_t offset, std::span<char> into) {
  const uint64_t end = offset + into.size();
  auto rows = result_of(
      run({on_part(select_slices, part), {number(offset), number(end), number(below_batch)}}));
  WAYBILL_TRY(rows);
  std::ranges::sort(rows->values, {}, [](const auto& row) { return number_in(row[1]); });
  for (const auto& row : rows->values) {
    const auto start = static_cast<uint64_t>(number_in(row[0]));
    const uint64_t from = std::max(start, offset);
    if (from < start + row[2].size()) {
      row[2].copy(&into[from - offset], end - from, from - start);
    }
  }
  return {};
}

std::unique_ptr<Tables> make_tables(const Database::Address& address, Safety safety,
                                    unsigned journal) {
  return std::make_unique<PostgresTables>(address, safety, journal);
}

}  // namespace waybill::postgres
