// Statements and their results. database_connecting.cpp has how a connection comes about.
#include "postgres/database.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include "postgres/library.hpp"
#include "postgres/schema.hpp"

namespace waybill::postgres {
namespace {

using Is = Database::Failure::Is;
using std::chrono::steady_clock;

// For the server to say that it has cancelled a statement.
constexpr Duration grace = 1s;
constexpr size_t most_prepared = 32;
constexpr std::array<Bytes, 2> timeouts{"55P03", "57014"};  // for a lock, and of a statement

std::string in_one_line(Bytes text) {
  std::string line;
  for (const char letter : text) {
    if (letter != '\n' && letter != '\t' && letter != ' ') {
      line += letter;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

Database::Rows rows_in(const PGresult* result) {
  Database::Rows rows;
  const int width = pq().PQnfields(result);
  for (int column = 0; column < width; ++column) {
    rows.types.push_back(pq().PQftype(result, column));
  }
  for (int row = 0; row < pq().PQntuples(result); ++row) {
    auto& values = rows.values.emplace_back();
    for (int column = 0; column < width; ++column) {
      values.emplace_back(pq().PQgetvalue(result, row, column),
                          pq().PQgetlength(result, row, column));
    }
  }
  return rows;
}

// Its detail is left out: that can quote other rows, and these words go to a message's source.
Database::Failure failure_in(const PGresult* result) {
  const auto part = [&](char code) {
    const char* text = pq().PQresultErrorField(result, code);
    return std::string(text != nullptr ? text : "");
  };
  const std::string state = part(PG_DIAG_SQLSTATE);
  const std::string words = part(PG_DIAG_MESSAGE_PRIMARY);
  return {Is::refused, state == unsafe_state ? words : fmt::format("SQLSTATE {}: {}", state, words),
          state, part(PG_DIAG_SOURCE_FUNCTION)};
}

}  // namespace

Interruption::Interruption() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

Interruption::~Interruption() {
  ::close(descriptor_);
}

void Interruption::raise() const {
  eventfd_write(descriptor_, 1);
}

bool Interruption::wait(Duration most) const {
  pollfd raised{descriptor_, POLLIN, 0};
  return poll(&raised, 1, static_cast<int>(most.count())) > 0;
}

Error Database::Failure::error() const {
  // A connection, a conflict, resources, a lock, an operator, the system, and a demoted primary.
  constexpr std::array<Bytes, 7> passing{"08", "40", "53", "55P03", "57", "58", "25006"};
  const bool may_pass = is != Is::refused || std::ranges::any_of(passing, [&](Bytes start) {
                          return state.starts_with(start);
                        });
  return {may_pass ? Errc::io : Errc::precondition_failed, "the database: " + text};
}

Database::Parameter Database::Parameter::array(const std::vector<std::optional<Bytes>>& values) {
  constexpr uint32_t bytea = 17;
  std::string encoded;
  const auto add = [&](size_t number) {
    encoded.append(sizeof(uint32_t), '\0');
    put_big(&encoded[encoded.size() - sizeof(uint32_t)], static_cast<uint32_t>(number));
  };
  // Dimensions, whether it may have nulls, the type, the length, and the first index.
  for (const size_t number : std::array<size_t, 5>{1, 1, bytea, values.size(), 1}) {
    add(number);
  }
  for (const std::optional<Bytes>& one : values) {
    add(one ? one->size() : UINT32_MAX);
    encoded += one.value_or(Bytes());
  }
  return {std::move(encoded), true};
}

void Database::Closer::operator()(pg_conn* connection) const {
  pq().PQfinish(connection);
}

void Database::disconnect() {
  connection_.reset();
  prepared_.clear();
}

std::unexpected<Database::Failure> Database::drop(Is is, Bytes words) {
  Failure failure{is, in_one_line(words.empty() ? pq().PQerrorMessage(connection_.get()) : words)};
  disconnect();
  return std::unexpected(std::move(failure));
}

Database::Outcome Database::run(const std::string& statement,
                                const std::vector<Parameter>& parameters) {
  WAYBILL_TRY(connect());
  return execute(statement, parameters);
}

Database::Outcome Database::run_and_check(const std::string& statement,
                                          const std::vector<Parameter>& parameters,
                                          const std::string& check) {
  return run_and_check(std::vector<Statement>{{statement, parameters}}, check);
}

Database::Outcome Database::run_and_check(const std::vector<Statement>& statements,
                                          const std::string& check) {
  WAYBILL_TRY(connect());
  Outcome outcome = execute_pipeline(statements, check);
  // After a failure, nobody knows which of them the server has.
  if (!outcome || prepared_.size() > most_prepared) {
    prepared_.clear();
  }
  return outcome;
}

Database::Outcome Database::execute(const std::string& statement,
                                    const std::vector<Parameter>& parameters) {
  if (!send(statement, parameters, false)) {
    return drop(Is::unreachable);
  }
  return conclude(receive(steady_clock::now() + address_.timeout + grace, false));
}

Database::Outcome Database::execute_pipeline(const std::vector<Statement>& statements,
                                             const std::string& check) {
  pg_conn* const connection = connection_.get();
  bool is_sent = pq().PQenterPipelineMode(connection) == 1 &&
                 (!prepared_.empty() || send("DEALLOCATE ALL", {}, false));
  for (const auto& [text, parameters, is_frequent] : statements) {
    is_sent = is_sent && send(text, parameters, is_frequent);
  }
  if (!is_sent || pq().PQpipelineSync(connection) != 1 || !send(check, {}, true) ||
      pq().PQpipelineSync(connection) != 1) {
    return drop(Is::broken);
  }
  const Deadline deadline = steady_clock::now() + address_.timeout + grace;
  Outcome outcome = receive(deadline, true);
  if (connection_) {
    if (Outcome checked = receive(deadline, true); outcome && !checked) {
      outcome = std::move(checked);
    }
  }
  if (connection_ && pq().PQexitPipelineMode(connection) != 1) {
    return drop(Is::broken);
  }
  return conclude(std::move(outcome));
}

bool Database::send(const std::string& text, const std::vector<Parameter>& parameters,
                    bool is_frequent) {
  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> formats;
  for (const auto& [value, is_binary, borrowed] : parameters) {
    const Bytes bytes = value ? Bytes(*value) : borrowed;
    values.push_back(bytes.data());
    sizes.push_back(static_cast<int>(bytes.size()));
    formats.push_back(is_binary ? 1 : 0);
  }
  pg_conn* const connection = connection_.get();
  const int count = static_cast<int>(values.size());
  if (!is_frequent) {
    return pq().PQsendQueryParams(connection, text.c_str(), count, nullptr, values.data(),
                                  sizes.data(), formats.data(), 1) == 1;
  }
  const auto [known, is_new] = prepared_.try_emplace(text, std::to_string(prepared_.size()));
  const char* const name = known->second.c_str();
  return (!is_new || pq().PQsendPrepare(connection, name, text.c_str(), 0, nullptr) == 1) &&
         pq().PQsendQueryPrepared(connection, name, count, values.data(), sizes.data(),
                                  formats.data(), 1) == 1;
}

// Gives the last rows of a transaction, or its first failure.
Database::Outcome Database::receive(Deadline deadline, bool is_pipelined) {
  Outcome outcome;
  for (bool has_had_gap = false;;) {
    if (Done awaited = await_result(deadline); !awaited) {
      // The server may have said why it was closing.
      return outcome ? std::unexpected(std::move(awaited.error())) : outcome;
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(pq().PQgetResult(connection_.get()),
                                                                pq().PQclear);
    if (!result && !is_pipelined) {
      return outcome;
    }
    // A pipeline has one gap after each statement, so with two it has run dry.
    if (std::exchange(has_had_gap, !result) && !result) {
      return drop(Is::broken, "the answer is cut short");
    }
    switch (result ? pq().PQresultStatus(result.get()) : PGRES_PIPELINE_ABORTED) {
      case PGRES_PIPELINE_SYNC:
        return outcome;
      case PGRES_PIPELINE_ABORTED:
        break;
      case PGRES_FATAL_ERROR:
        if (outcome) {
          outcome = std::unexpected(failure_in(result.get()));
        }
        break;
      case PGRES_COMMAND_OK:
      case PGRES_TUPLES_OK:
        if (outcome) {
          outcome = rows_in(result.get());
        }
        break;
      default:
        return drop(Is::unreachable, "the statement is empty, or a COPY");
    }
  }
}

Database::Outcome Database::conclude(Outcome outcome) {
  const std::string warning = std::exchange(*warning_, {});
  if (connection_ && !outcome && outcome.error().state.empty()) {
    return drop(Is::broken);
  }
  // On a deposed primary, a commit that waits for a standby keeps its locks for ever.
  if (!outcome && address_.servers && std::ranges::count(timeouts, outcome.error().state) > 0) {
    try_another_server();
  }
  if (outcome && address_.servers && !warning.empty()) {
    return drop(Is::broken, warning);
  }
  if (outcome && pq().PQtransactionStatus(connection_.get()) != PQTRANS_IDLE) {
    return drop(Is::unreachable, "the statement leaves a transaction open");
  }
  return outcome;
}

Database::Done Database::await_result(Deadline deadline) {
  while (true) {
    const int unsent = pq().PQflush(connection_.get());
    if (unsent == 0 && pq().PQisBusy(connection_.get()) == 0) {
      return {};
    }
    if (unsent >= 0) {
      WAYBILL_TRY(await_socket(unsent == 0 ? POLLIN : POLLIN | POLLOUT, deadline, Is::broken));
    }
    if (unsent < 0 || pq().PQconsumeInput(connection_.get()) == 0) {
      return drop(Is::broken);
    }
  }
}

// It looks once even when it is late, since this process may have been the one that stood still.
Database::Done Database::await_socket(short events, Deadline deadline, Is otherwise) {
  std::array wanted{pollfd{socket(), events, 0},
                    pollfd{interruption_ != nullptr ? interruption_->descriptor() : -1, POLLIN, 0}};
  int ready = -1;
  do {
    const Duration left = std::chrono::ceil<Duration>(deadline - steady_clock::now());
    ready = poll(wanted.data(), wanted.size(), static_cast<int>(std::max(left, 0ms).count()));
  } while (ready < 0 && errno == EINTR);
  if (wanted.back().revents != 0) {
    return drop(otherwise, "the call was given up");
  }
  if (ready <= 0 && address_.servers && otherwise == Is::broken) {
    try_another_server();  // a deposed primary may go on taking connections, and never commit
    return drop(otherwise,
                "the server does not answer in time, or has no synchronous standby that does");
  }
  return ready > 0 ? Done() : drop(otherwise, "the server does not answer in time");
}

bool Database::take_notifications() {
  bool has_any = false;
  while (PGnotify* one = connection_ ? pq().PQnotifies(connection_.get()) : nullptr) {
    pq().PQfreemem(one);
    has_any = true;
  }
  return has_any;
}

int Database::socket() const {
  return connection_ ? pq().PQsocket(connection_.get()) : -1;
}

Result<Database::Rows> rows_of(Database::Outcome outcome) {
  if (!outcome) {
    return std::unexpected(outcome.error().error());
  }
  return std::move(*outcome);
}

int64_t number_in(Bytes value) {
  // The first byte brings the sign.
  uint64_t number = value.empty() || static_cast<uint8_t>(value.front()) < 0x80 ? 0 : UINT64_MAX;
  for (const char byte : value) {
    number = number << 8 | static_cast<uint8_t>(byte);
  }
  return static_cast<int64_t>(number);
}

std::string quoted_name(Bytes name) {
  return '"' + boost::replace_all_copy(std::string(name), "\"", "\"\"") + '"';
}

std::string array_of(const std::vector<std::string>& values) {
  std::string text;
  for (std::string value : values) {
    boost::replace_all(value, "\\", "\\\\");
    boost::replace_all(value, "\"", "\\\"");
    text += fmt::format("{}\"{}\"", text.empty() ? "" : ",", value);
  }
  return "{" + text + "}";
}

}  // namespace waybill::postgres
