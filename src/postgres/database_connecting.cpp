// How a connection comes about: a connector's to its one server, and a cluster's to whichever of
// its servers is the primary.
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <boost/algorithm/string/split.hpp>

#include "postgres/database.hpp"
#include "postgres/library.hpp"

namespace waybill::postgres {
namespace {

using Is = Database::Failure::Is;
using Keywords = Database::Keywords;

constexpr Duration connecting_time = 3s;  // for each server
constexpr Duration statement_time = 5s;

// Whatever the server, the database or the role would have them be. The planner knows nothing of a
// new partition, and an index is always right.
constexpr const char* session_settings = R"(
  SELECT set_config(name, value, false) FROM (VALUES
    ('search_path', 'waybill'),
    ('synchronous_commit', 'on'),
    ('client_min_messages', 'warning'),
    ('default_transaction_isolation', 'read committed'),
    ('lock_timeout', '2s'),
    ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'),
    ('jit', 'off'),
    ('max_parallel_workers_per_gather', '0'),
    ('tcp_keepalives_idle', '5'),
    ('tcp_keepalives_interval', '1'),
    ('tcp_keepalives_count', '5'),
    ('tcp_user_timeout', '10000')
  ) AS settings (name, value))";

// As libpq takes them.
struct Arrays {
  explicit Arrays(const Keywords& all) {
    for (const auto& [keyword, value] : all) {
      keywords.push_back(keyword.c_str());
      values.push_back(value.c_str());
    }
    keywords.push_back(nullptr);
    values.push_back(nullptr);
  }

  std::vector<const char*> keywords;
  std::vector<const char*> values;
};

void note_warning(void* warning, const PGresult* notice) {
  const char* severity = pq().PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
  const char* words = pq().PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
  if (severity != nullptr && words != nullptr && Bytes(severity) == "WARNING") {
    *static_cast<std::string*>(warning) = words;
  }
}

// Only its verbose wording tells a login that is refused from a server that is starting.
Database::Failure judge_login(Database::Failure failure, bool lacks_password) {
  failure.text = failure.text.substr(0, failure.text.find(" LOCATION: "));
  for (const Bytes state : {"28000", "28P01", "3D000", "42501"}) {
    if (lacks_password || failure.text.contains(fmt::format(" {}: ", state))) {
      return {Is::refused, failure.text, std::string(state)};
    }
  }
  return failure;
}

Result<Keywords> parse(const std::string& url) {
  // libpq's own complaint would quote the password.
  PQconninfoOption* const options = pq().PQconninfoParse(url.c_str(), nullptr);
  if (options == nullptr) {
    return fail(Errc::malformed,
                "the cluster's database must be given as postgresql://USER@HOST,HOST/NAME, or as "
                "another connection string of libpq's");
  }
  // What the operator gives comes later, and so counts.
  Keywords keywords{{"keepalives_idle", "1"},
                    {"keepalives_interval", "1"},
                    {"keepalives_count", "3"},
                    {"tcp_user_timeout", "4000"},
                    {"fallback_application_name", "waybill"}};
  for (const PQconninfoOption* option = options; option->keyword != nullptr; ++option) {
    if (option->val != nullptr) {
      keywords.emplace_back(option->keyword, option->val);
    }
  }
  pq().PQconninfoFree(options);
  keywords.insert(keywords.end(),
                  {{"target_session_attrs", "read-write"}, {"client_encoding", "UTF8"}});
  return keywords;
}

// Given the whole list, libpq would have no limit on its wait for the first.
Result<std::vector<Keywords>> split_by_server(const Keywords& keywords) {
  std::vector<std::vector<std::string>> lists;
  size_t count = 1;
  for (const auto& [keyword, value] : keywords) {
    std::vector<std::string>& list = lists.emplace_back(1, value);
    if (keyword == "host" || keyword == "hostaddr" || keyword == "port") {
      boost::split(list, value, [](char letter) { return letter == ','; });
    }
    count = std::max(count, list.size());
  }
  std::vector<Keywords> servers(count);
  for (size_t at = 0; at < keywords.size(); ++at) {
    if (lists[at].size() != 1 && lists[at].size() != count) {
      return fail(Errc::malformed, "the cluster's database has {} servers, but {} values for '{}'",
                  count, lists[at].size(), keywords[at].first);
    }
    for (size_t server = 0; server < count; ++server) {
      servers[server].emplace_back(keywords[at].first, lists[at][server % lists[at].size()]);
    }
  }
  return servers;
}

}  // namespace

Result<Database::Address> cluster_address(const std::string& url) {
  if (!pq().is_loaded()) {
    return fail(Errc::not_found, "{}", library_is_missing);
  }
  if (pq().PQpipelineSync == nullptr) {
    return fail(Errc::not_implemented, "a cluster needs libpq 14 or later");
  }
  const auto keywords = parse(url);
  WAYBILL_TRY(keywords);
  auto servers = split_by_server(*keywords);
  WAYBILL_TRY(servers);
  Database::Address address{.timeout = statement_time,
                            .servers = std::make_shared<Database::Servers>()};
  address.servers->all = std::move(*servers);
  return address;
}

Database::Done Database::connect() {
  // A server that has gone says why, and then closes, so it takes two reads to see.
  if (connection_ && pq().PQconsumeInput(connection_.get()) == 1 &&
      pq().PQconsumeInput(connection_.get()) == 1) {
    return {};
  }
  disconnect();
  if (!pq().is_loaded()) {
    return drop(Is::unreachable, library_is_missing);
  }
  WAYBILL_TRY(address_.servers ? connect_to_primary() : connect_for_connector());
  pq().PQsetnonblocking(connection_.get(), 1);
  WAYBILL_TRY(set_up(fmt::format("SET statement_timeout = {}", address_.timeout.count())));
  WAYBILL_TRY(set_up(address_.servers ? session_settings : ""));
  return set_up(address_.first_statement);
}

Database::Done Database::set_up(const std::string& statement) {
  warning_->clear();
  if (const Outcome done = statement.empty() ? Rows() : execute(statement, {}); !done) {
    return drop(Is::unreachable, done.error().text);
  }
  return {};
}

Database::Done Database::connect_for_connector() {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(address_.timeout).count();
  Keywords all = address_.keywords;
  // No definition may borrow a login from the files of the user that we run as.
  all.insert(all.end(), {{"passfile", "/dev/null/none"},
                         {"sslcert", "/dev/null/none"},
                         {"gssencmode", "disable"},
                         {"client_encoding", "UTF8"},
                         {"application_name", "waybill"},
                         {"keepalives_idle", "60"},
                         {"connect_timeout", std::to_string(std::min<int64_t>(seconds, 10))}});
  // libpq takes certificates from files only.
  const int file = address_.authorities.empty() ? -1 : memfd_create("ca", MFD_CLOEXEC);
  if (!address_.authorities.empty()) {
    std::ignore = write(file, address_.authorities.data(), address_.authorities.size());
    all.emplace_back("sslrootcert", fmt::format("/proc/self/fd/{}", file));
  }
  const Arrays arrays(all);
  connection_.reset(pq().PQconnectdbParams(arrays.keywords.data(), arrays.values.data(), 0));
  if (file >= 0) {
    ::close(file);
  }
  if (pq().PQstatus(connection_.get()) != CONNECTION_OK) {
    return drop(Is::unreachable);
  }
  pq().PQsetNoticeReceiver(connection_.get(), note_warning, warning_.get());
  return {};
}

Database::Done Database::connect_to_primary() {
  Servers& servers = *address_.servers;
  Failure all{Is::refused};
  const size_t first = servers.likeliest;
  for (size_t tried = 0; tried < servers.all.size(); ++tried) {
    const size_t server = (first + tried) % servers.all.size();
    Keywords keywords = servers.all[server];
    keywords.insert(keywords.end(), address_.keywords.begin(), address_.keywords.end());
    const Done connected = connect_to(keywords);
    if (connected) {
      servers.likeliest = server_ = server;
      return {};
    }
    // It is a refusal only if every server makes it: one that is away may be the primary.
    all.is = all.is == Is::refused ? connected.error().is : all.is;
    all.state = all.is == Is::refused ? connected.error().state : "";
    all.text += (all.text.empty() ? "" : "; ") + connected.error().text;
  }
  return std::unexpected(std::move(all));
}

void Database::try_another_server() {
  disconnect();
  size_t own = server_;
  address_.servers->likeliest.compare_exchange_strong(own,
                                                      (own + 1) % address_.servers->all.size());
}

Database::Done Database::connect_to(const Keywords& server) {
  const Deadline deadline = std::chrono::steady_clock::now() + connecting_time;
  const Arrays arrays(server);
  connection_.reset(pq().PQconnectStartParams(arrays.keywords.data(), arrays.values.data(), 0));
  pg_conn* const connection = connection_.get();
  pq().PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
  pq().PQsetNoticeReceiver(connection, note_warning, warning_.get());
  auto step =
      pq().PQstatus(connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  for (; step != PGRES_POLLING_OK; step = pq().PQconnectPoll(connection)) {
    if (step == PGRES_POLLING_FAILED) {
      const bool lacks_password = pq().PQconnectionNeedsPassword(connection) == 1;
      return std::unexpected(judge_login(drop(Is::unreachable).error(), lacks_password));
    }
    WAYBILL_TRY(
        await_socket(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, deadline, Is::unreachable));
  }
  pq().PQsetErrorVerbosity(connection, PQERRORS_DEFAULT);
  return {};
}

}  // namespace waybill::postgres
