// A PostgreSQL table whose rows are messages to send. It keeps no place in the table: each read
// starts from the first row that is left, so one whose transaction commits late is not missed. It
// blocks, so only the source's own thread uses it.
#pragma once

#include "connectors/source.hpp"
#include "postgres/database.hpp"

namespace waybill::connectors {

using postgres::array_of;
using postgres::Database;
using postgres::quoted_name;

class Outbox {
 public:
  struct Row {
    std::string key;
    std::string transaction;  // that wrote it, so that a row that has changed is not cleared away
    Item item;
    std::string refusal;  // empty once it is stored or parked
  };

  struct Batch {
    std::vector<Row> rows;
    std::string trouble;
    bool was_notified = false;
    int socket = -1;
  };

  Outbox(Database::Address address, json::object settings, size_t most_bytes);

  // Deletes or marks the rows of the last batch, and reads the next.
  Batch exchange(std::vector<Row> answered);

 private:
  using Outcome = std::expected<void, Database::Failure>;

  std::string column(Bytes key) const { return quoted_name(text_at(settings_, key)); }
  bool has(Bytes key) const { return settings_.at(key) != ""; }
  std::string selection(bool is_binary) const;
  Outcome clear_away();
  Outcome read(std::vector<Row>& rows);

  const json::object settings_;
  const size_t most_bytes_;
  std::string table_;
  Database database_;
  std::optional<unsigned> body_type_;
  std::vector<Row> answered_;
  std::vector<std::string> passed_over_;  // keys of refused rows, with no column to say so
};

}  // namespace waybill::connectors
