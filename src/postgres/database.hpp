// A connection to PostgreSQL. libpq is loaded on first use, so that a process with no cluster and
// no such connector does not carry it. It blocks, and is for one thread at a time.
#pragma once

#include <atomic>
#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"

struct pg_conn;

namespace waybill::postgres {

// Ends the waits of the connections that were given it, now and from then on. Any thread.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  ~Interruption();

  void raise() const;
  // Returns whether it has been raised, as soon as it is.
  bool wait(Duration most) const;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

class Database {
 public:
  using Keywords = std::vector<std::pair<std::string, std::string>>;  // libpq's

  // The servers of a cluster's database, one of which is the primary.
  struct Servers {
    std::vector<Keywords> all;
    std::atomic<size_t> likeliest = 0;  // so that only one connection waits for a dead one
  };

  struct Address {
    Keywords keywords;
    std::string authorities;           // PEM text, or empty
    Duration timeout{};                // for a statement
    std::string first_statement;       // on each connection, if any
    std::shared_ptr<Servers> servers;  // only from cluster_address()
  };

  struct Failure {
    // `broken` leaves the outcome unknown. For a cluster's database that includes a commit with a
    // warning, which is all that tells of a cancelled wait for the standby.
    enum class Is : uint8_t { unreachable, broken, refused };

    // With Errc::io if the same may well work later.
    Error error() const;

    Is is = Is::unreachable;
    std::string text;
    std::string state;     // the SQLSTATE of a refusal
    std::string function;  // of the server's, that made it
  };

  struct Parameter {
    static Parameter text(Bytes text) { return {std::string(text)}; }
    static Parameter bytes(Bytes bytes) { return {std::string(bytes), true}; }
    static Parameter number(int64_t number) { return {std::to_string(number)}; }
    static Parameter flag(bool is_set) { return {is_set ? "t" : "f"}; }
    // Bytes that outlive the call, and are not copied.
    static Parameter lent(Bytes bytes) { return {{}, true, bytes}; }
    // A bytea[].
    static Parameter array(const std::vector<std::optional<Bytes>>& values);

    std::optional<std::string> value;
    bool is_binary = false;
    Bytes borrowed;
  };

  struct Statement {
    std::string text;
    std::vector<Parameter> parameters;
    bool is_frequent = false;  // so the server keeps its plan
  };

  // The values are in binary form, which for `text` and `bytea` is their bytes. Null is empty.
  struct Rows {
    std::vector<unsigned> types;
    std::vector<std::vector<std::string>> values;
  };

  using Outcome = std::expected<Rows, Failure>;

  // The interruption, if any, must outlive it.
  explicit Database(Address address, const Interruption* interruption = nullptr)
      : address_(std::move(address)), interruption_(interruption) {}

  // One statement, in a transaction of its own. It connects if it has to.
  Outcome run(const std::string& statement, const std::vector<Parameter>& parameters = {});
  // The same, and in that round trip a second statement, which starts once the first has been
  // committed. The rows are those of the first, and it fails if either does.
  Outcome run_and_check(const std::string& statement, const std::vector<Parameter>& parameters,
                        const std::string& check);

  // Likewise, with several statements in that transaction. The rows are those of the last.
  Outcome run_and_check(const std::vector<Statement>& statements, const std::string& check);

  void disconnect();
  // Likewise, and the search for a cluster's primary starts after this server.
  void try_another_server();

  // Whether a notification has come since it was last asked.
  bool take_notifications();
  // It becomes readable when one comes. Negative while there is no connection.
  int socket() const;

 private:
  using Deadline = std::chrono::steady_clock::time_point;
  using Done = std::expected<void, Failure>;

  struct Closer {
    void operator()(pg_conn* connection) const;
  };

  Done connect();
  Done connect_for_connector();
  Done connect_to_primary();
  Done connect_to(const Keywords& server);
  Done set_up(const std::string& statement);
  Outcome execute(const std::string& statement, const std::vector<Parameter>& parameters);
  Outcome execute_pipeline(const std::vector<Statement>& statements, const std::string& check);
  bool send(const std::string& text, const std::vector<Parameter>& parameters, bool is_frequent);
  Outcome receive(Deadline deadline, bool is_pipelined);
  Outcome conclude(Outcome outcome);
  Done await_result(Deadline deadline);
  Done await_socket(short events, Deadline deadline, Failure::Is otherwise);
  std::unexpected<Failure> drop(Failure::Is is, Bytes words = {});

  const Address address_;
  const Interruption* interruption_;
  std::unique_ptr<pg_conn, Closer> connection_;
  std::unique_ptr<std::string> warning_ = std::make_unique<std::string>();  // libpq points at it
  std::map<std::string, std::string> prepared_;  // the names on this connection, by text
  size_t server_ = 0;                            // that it is connected to, of a cluster's
};

// From a URI or a connection string of libpq's, with one host or several. Its connections go to
// the primary, notice within seconds that it is dead, wait for a lock for 2 s at most, and have
// the schema `waybill` as their search path. Copies share what they learn about the servers.
Result<Database::Address> cluster_address(const std::string& url);

// With its failure as Failure::error() has it.
Result<Database::Rows> rows_of(Database::Outcome outcome);

// A value of any integer type, or a boolean, in binary form. Null is zero.
int64_t number_in(Bytes value);
// A name as it is spelled, whatever it holds.
std::string quoted_name(Bytes name);
// The literal of an array of any type.
std::string array_of(const std::vector<std::string>& values);

}  // namespace waybill::postgres
