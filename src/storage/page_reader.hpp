// Reads a stored page, or rebuilds it from the journal if it is damaged. It blocks, so only workers
// and start-up call it.
#pragma once

#include "storage/page.hpp"
#include "storage/segment_reader.hpp"

namespace waybill::storage {

struct PageRequest {
  StoredPage stored;
  IndexId index;
  uint8_t priority;
  MessageId first_of_run;  // transient entries from before it went with their process
};

struct PageContent {
  std::vector<Entry> entries;
  // The entries are those published within the page's ids. Some may have left the queue since.
  bool rebuilt = false;
};

PageContent decode_page(const PageRequest& request, const char* record);
Result<PageContent> read_page(const PageRequest& request, const SegmentReader& reader);

}  // namespace waybill::storage
