#include "connectors/database.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <libpq-fe.h>

#include "base/shared_library.hpp"
#include "connectors/open_folder.hpp"

namespace waybill::connectors {
namespace {

using Is = Database::Failure::Is;

// For the server to say that it has cancelled a statement.
constexpr Duration grace = 1s;

struct Library : SharedLibrary {
  Library() : SharedLibrary("libpq.so.5") {}

  // NOLINTNEXTLINE(bugprone-macro-parentheses,cppcoreguidelines-macro-usage)
#define WAYBILL_LOAD(name) decltype(&::name) name = find(#name)
  WAYBILL_LOAD(PQclear);
  WAYBILL_LOAD(PQconnectdbParams);
  WAYBILL_LOAD(PQconsumeInput);
  WAYBILL_LOAD(PQerrorMessage);
  WAYBILL_LOAD(PQfinish);
  WAYBILL_LOAD(PQflush);
  WAYBILL_LOAD(PQfreemem);
  WAYBILL_LOAD(PQftype);
  WAYBILL_LOAD(PQgetResult);
  WAYBILL_LOAD(PQgetlength);
  WAYBILL_LOAD(PQgetvalue);
  WAYBILL_LOAD(PQisBusy);
  WAYBILL_LOAD(PQnfields);
  WAYBILL_LOAD(PQnotifies);
  WAYBILL_LOAD(PQntuples);
  WAYBILL_LOAD(PQresultErrorField);
  WAYBILL_LOAD(PQresultStatus);
  WAYBILL_LOAD(PQsendQueryParams);
  WAYBILL_LOAD(PQsetNoticeProcessor);
  WAYBILL_LOAD(PQsetnonblocking);
  WAYBILL_LOAD(PQsocket);
  WAYBILL_LOAD(PQstatus);
  WAYBILL_LOAD(PQtransactionStatus);
#undef WAYBILL_LOAD
};

const Library& pq() {
  static const Library library;
  return library;
}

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
  return {Is::refused, fmt::format("SQLSTATE {}: {}", state, part(PG_DIAG_MESSAGE_PRIMARY)), state,
          part(PG_DIAG_SOURCE_FUNCTION)};
}

}  // namespace

void Database::Closer::operator()(pg_conn* connection) const {
  pq().PQfinish(connection);
}

std::unexpected<Database::Failure> Database::drop(Is is, Bytes words) {
  Failure failure{is, in_one_line(words.empty() ? pq().PQerrorMessage(connection_.get()) : words)};
  connection_.reset();
  return std::unexpected(std::move(failure));
}

std::expected<void, Database::Failure> Database::connect() {
  if (!pq().is_loaded()) {
    return drop(Is::unreachable, "libpq.so.5 cannot be loaded; install the package libpq5");
  }
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(address_.timeout).count();
  auto all = address_.keywords;
  // No definition may borrow a login from the files of the user that we run as.
  all.insert(all.end(), {{"passfile", "/dev/null/none"},
                         {"sslcert", "/dev/null/none"},
                         {"gssencmode", "disable"},
                         {"client_encoding", "UTF8"},
                         {"application_name", "waybill"},
                         {"keepalives_idle", "60"},
                         {"connect_timeout", std::to_string(std::min<int64_t>(seconds, 10))}});
  // libpq takes certificates from files only.
  const OpenFile file(address_.authorities.empty() ? -1 : memfd_create("ca", MFD_CLOEXEC));
  if (!address_.authorities.empty()) {
    std::ignore = write(file.number(), address_.authorities.data(), address_.authorities.size());
    all.emplace_back("sslrootcert", fmt::format("/proc/self/fd/{}", file.number()));
  }
  std::vector<const char*> keywords(all.size() + 1);
  std::vector<const char*> values(all.size() + 1);
  std::ranges::transform(all, keywords.begin(), [](auto& one) { return one.first.c_str(); });
  std::ranges::transform(all, values.begin(), [](auto& one) { return one.second.c_str(); });
  connection_.reset(pq().PQconnectdbParams(keywords.data(), values.data(), 0));
  if (pq().PQstatus(connection_.get()) != CONNECTION_OK) {
    return drop(Is::unreachable);
  }
  pq().PQsetnonblocking(connection_.get(), 1);
  pq().PQsetNoticeProcessor(
      connection_.get(), [](void* /*nothing*/, const char* /*notice*/) {}, nullptr);
  for (const std::string& statement :
       {fmt::format("SET statement_timeout = {}", address_.timeout.count()),
        address_.first_statement}) {
    if (const auto done = statement.empty() ? Rows() : execute(statement, {}); !done) {
      return drop(Is::unreachable, done.error().text);
    }
  }
  return {};
}

// A server that has gone says why, and then closes, so it takes two reads to see.
bool Database::is_alive() {
  return connection_ && pq().PQconsumeInput(connection_.get()) == 1 &&
         pq().PQconsumeInput(connection_.get()) == 1;
}

std::expected<Database::Rows, Database::Failure> Database::run(
    const std::string& statement, const std::vector<Parameter>& parameters) {
  if (!is_alive()) {
    WAYBILL_TRY(connect());
  }
  return execute(statement, parameters);
}

std::expected<Database::Rows, Database::Failure> Database::execute(
    const std::string& statement, const std::vector<Parameter>& parameters) {
  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> formats;
  for (const auto& [value, is_binary] : parameters) {
    values.push_back(value ? value->c_str() : nullptr);
    sizes.push_back(value ? static_cast<int>(value->size()) : 0);
    formats.push_back(is_binary ? 1 : 0);
  }
  if (pq().PQsendQueryParams(connection_.get(), statement.c_str(), static_cast<int>(values.size()),
                             nullptr, values.data(), sizes.data(), formats.data(), 1) == 0) {
    return drop(Is::unreachable);
  }
  const auto deadline = std::chrono::steady_clock::now() + address_.timeout + grace;
  std::expected<Rows, Failure> outcome;
  while (true) {
    if (auto awaited = await_result(deadline); !awaited) {
      // The server may have said why it was closing.
      return outcome ? std::unexpected(std::move(awaited.error())) : outcome;
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(pq().PQgetResult(connection_.get()),
                                                                pq().PQclear);
    if (!result) {
      break;
    }
    const ExecStatusType status = pq().PQresultStatus(result.get());
    if (status == PGRES_FATAL_ERROR) {
      outcome = std::unexpected(failure_in(result.get()));
    } else if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
      outcome = rows_in(result.get());
    } else {
      return drop(Is::unreachable, "the statement is empty, or a COPY");
    }
  }
  if (!outcome && outcome.error().state.empty()) {
    return drop(Is::broken);
  }
  if (outcome && pq().PQtransactionStatus(connection_.get()) != PQTRANS_IDLE) {
    return drop(Is::unreachable, "the statement leaves a transaction open");
  }
  return outcome;
}

std::expected<void, Database::Failure> Database::await_result(
    std::chrono::steady_clock::time_point deadline) {
  while (true) {
    const int unsent = pq().PQflush(connection_.get());
    if (unsent == 0 && pq().PQisBusy(connection_.get()) == 0) {
      return {};
    }
    const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
    if (left <= 0ms) {
      return drop(Is::broken, "the server does not answer in time");
    }
    pollfd wanted{socket(), static_cast<short>(unsent == 0 ? POLLIN : POLLIN | POLLOUT), 0};
    if (unsent >= 0) {
      poll(&wanted, 1, static_cast<int>(left.count()));
    }
    if (unsent < 0 || pq().PQconsumeInput(connection_.get()) == 0) {
      return drop(Is::broken);
    }
  }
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

}  // namespace waybill::connectors
