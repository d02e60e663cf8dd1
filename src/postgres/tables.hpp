// One journal's rows, as single tries that may fail. The simulation has its own. Calls block.
// append() and touch() are for one thread at a time, and the rest for any.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "postgres/schema.hpp"

namespace waybill::postgres {

// What one transaction changes, in the order of these fields. A part is the table that holds one
// file's bytes. Its name is never given again.
struct Batch {
  struct Write {
    uint64_t end() const { return offset + bytes.size(); }

    std::string part;
    uint64_t offset = 0;
    std::string bytes;
  };

  bool empty() const {
    return created.empty() && writes.empty() && sizes.empty() && retired.empty() &&
           documents.empty();
  }

  std::map<std::string, std::string> created;  // the file's name, by part
  std::vector<Write> writes;                   // no two overlap
  // By part. Nothing while a file is being written, so that a batch need not update it.
  std::map<std::string, std::optional<uint64_t>> sizes;
  std::vector<std::string> retired;
  // By kind and key. Nothing removes one.
  std::map<std::pair<std::string, std::string>, std::optional<std::string>> documents;
};

class Tables {
 public:
  struct Listed {
    std::string part;
    std::string name;
    uint64_t size = 0;
    bool is_sized = false;  // or else it had to be measured
  };

  // At most `limit` documents, with keys beyond `bound`, the nearest first.
  struct Range {
    Bytes kind;
    std::optional<Bytes> bound;
    bool is_downward = false;
    size_t limit = 0;
  };

  using Documents = std::vector<std::pair<std::string, std::string>>;  // key and body

  virtual ~Tables() = default;

  // Commits the batch if the journal is that run's and this number is its next. Success means that
  // no failover can lose it. After a failure it may be there or not, or may still come.
  virtual Result<> append(uint64_t run, uint64_t number, const Batch& batch) = 0;
  // Commits a write that changes nothing, and so makes all before it safe from a failover too.
  // Returns the number of the next batch, or nothing if the journal is not that run's.
  virtual Result<std::optional<uint64_t>> touch(uint64_t run) = 0;

  virtual Result<std::vector<Listed>> files() = 0;
  // Of several writes to a place, the latest counts. What was never written is left as it is.
  // Errc::not_found if the part has been dropped.
  virtual Result<> read(const std::string& part, uint64_t offset, std::span<char> into) = 0;
  virtual Result<Documents> documents(const Range& range) = 0;
  // Drops some retired parts, which any run may do. Returns whether none is left.
  virtual Result<bool> sweep() = 0;

  // Between two tries.
  virtual void pause() = 0;
  // Ends the calls that are blocked. Any thread.
  virtual void interrupt() = 0;
};

// As Tables::read(), of the batches below that one. `run` gets the statement that it needs.
Result<> read_part(const std::function<Database::Outcome(Database::Statement)>& run,
                   const std::string& part, uint64_t below_batch, uint64_t offset,
                   std::span<char> into);

std::unique_ptr<Tables> make_tables(const Database::Address& address, Safety safety,
                                    unsigned journal);

}  // namespace waybill::postgres
