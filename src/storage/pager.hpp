// Moves index pages between memory and the logs. A stored page is a record like any other, so it
// shares their checksums, syncs and relocation. The engine's thread only.
#pragma once

#include "storage/cold_reads.hpp"
#include "storage/journal.hpp"
#include "storage/page_reader.hpp"

namespace waybill::storage {

class Pager {
 public:
  Pager(const Limits& limits, Logs& logs, Journal& journal, ColdReads& reads)
      : limits_(limits), logs_(logs), journal_(journal), reads_(reads) {}

  PageMemory& memory() { return memory_; }
  const PageMemory& memory() const { return memory_; }
  void set_first_of_run(MessageId id) { first_of_run_ = id; }

  // Appends a record to the journal or else the spill, with one reference of its own size.
  Extent append_retained(bool durable, RecordType type, Bytes payload);

  // Stores pages until those in memory are within their part of the budget.
  void relieve();
  void store(Page& page);
  // Gives up all that the page's stored part refers to.
  void release_stored(const StoredPage& stored);

  // Gives `done` the page's stored entries, later, and leaves the page as it is. It gets null for
  // a page that went or changed meanwhile, or could not be read.
  using Reply = std::function<void(Page* page, PageContent content)>;
  void read(Page& page, Reply done);

  // These bring the stored part into memory. A page that turns out empty is removed, and install()
  // then returns false. load() tells the index if it has worked, and calls `done` in any case.
  // load_front() may bring in the first entries only, and tells the index when it is done.
  bool install(Page& page, PageContent content);
  void load(Page& page, std::function<void()> done);
  void load_front(Page& page);
  Result<> load_here(Page& page);  // at start-up, when this thread may block

 private:
  PageRequest request_for(const Page& page) const;
  void install_front(Page& page, PageContent content);
  void release_record(const StoredPage& stored);

  const Limits& limits_;
  Logs& logs_;
  Journal& journal_;
  ColdReads& reads_;
  PageMemory memory_;
  MessageId first_of_run_{UINT64_MAX};
};

}  // namespace waybill::storage
