#include "storage/page_reader.hpp"

#include <map>

#include "storage/changes.hpp"

namespace waybill::storage {
namespace {

Result<PageContent> rebuild(const PageRequest& request, const SegmentReader& reader) {
  std::map<MessageId, Entry> found;
  const EntryVisitor consider = [&](IndexId index, const Entry& entry) {
    if (index == request.index && entry.priority == request.priority &&
        entry.id >= request.stored.first && entry.id <= request.stored.last) {
      found.insert_or_assign(entry.id, entry);
    }
  };
  const auto visit = [&](const Record& record) -> Result<> {
    if (record.type == RecordType::publish || record.type == RecordType::moved) {
      PublishRecord::for_each_destination(record, consider);
    }
    return {};
  };
  for (const StoredPage::Usage& usage : request.stored.usage) {
    if (in_journal(usage.segment)) {
      WAYBILL_TRY(reader.scan(position_at(usage.segment, FileHeader::size), UINT32_MAX, visit));
    }
  }
  PageContent content{.rebuilt = true};
  for (auto& [id, entry] : found) {
    entry.count_delivery();  // it may have been delivered
    content.entries.push_back(entry);
  }
  return content;
}

}  // namespace

PageContent decode_page(const PageRequest& request, const char* record) {
  PageContent content{as_entries(payload_of(record, request.stored.extent.size))};
  std::erase_if(content.entries, [&](const Entry& entry) {
    return entry.id < request.stored.first ||
           (entry.id < request.first_of_run && !in_journal(entry.position));
  });
  return content;
}

Result<PageContent> read_page(const PageRequest& request, const SegmentReader& reader) {
  auto fetched = reader.fetch({request.stored.extent});
  WAYBILL_TRY(fetched);
  const char* record = fetched->items.front().record;
  return record != nullptr ? decode_page(request, record) : rebuild(request, reader);
}

}  // namespace waybill::storage
