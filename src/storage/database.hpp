// An SQLite database that one process has to itself, and whose commits are on disk when they
// return. Calls block, and come from one thread at a time.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <variant>

#include "base/bytes.hpp"
#include "base/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace waybill::storage {

class Database {
 public:
  using Value = std::variant<int64_t, Bytes>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    // Each takes the next column.
    int64_t number();
    std::string text();

   private:
    sqlite3_stmt* statement_;
    int column_ = 0;
  };

  // A new one gets the schema. One of another version is refused.
  static Result<Database> open(const std::filesystem::path& file, const char* schema,
                               int64_t version);

  // One statement, which is compiled once. Its parameters are numbered from ?1.
  Result<> run(Bytes sql, std::initializer_list<Value> values = {},
               const std::function<void(Row)>& visit = {});
  // All of `changes`, or nothing.
  Result<> transact(const std::function<Result<>()>& changes);
  // Any number of statements.
  Result<> run_script(const char* sql);

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  explicit Database(std::string path) : path_(std::move(path)) {}

  Result<> check(int status) const;

  std::string path_;
  std::unique_ptr<sqlite3, Close> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

}  // namespace waybill::storage
