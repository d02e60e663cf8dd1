#include "storage/pager.hpp"

#include "base/log.hpp"
#include "storage/queue_index.hpp"

namespace waybill::storage {

Extent Pager::append_retained(bool durable, RecordType type, Bytes payload) {
  const Log::Slot slot =
      durable ? journal_.append(type, payload.size()) : logs_.spill.append(type, payload.size());
  put_bytes(slot.payload, payload);
  logs_.of(slot.extent.position).retain(slot.extent.position, slot.extent.size);
  return slot.extent;
}

void Pager::relieve() {
  while (!memory_.due.empty()) {
    store(memory_.due.front());
  }
  // The newest stays whatever its size, or it could go again before it is ever used.
  List<Page>& resident = memory_.resident;
  while (memory_.bytes > limits_.memory_budget / 4 && !resident.empty() &&
         &resident.front() != &resident.back()) {
    store(resident.front());
  }
}

void Pager::store(Page& page) {
  page.unlink();
  if (page.stored() != nullptr) {
    load_front(page);  // its two parts must be merged first
    return;
  }
  if (page.resident() > 0) {
    StoredPage stored = StoredPage::summarize({}, page.entries());
    const bool durable = page.lane().index().is_durable() && stored.journaled.count > 0;
    stored.extent = append_retained(durable, RecordType::page, bytes_of(page.entries()));
    page.set_stored(std::make_unique<StoredPage>(std::move(stored)));
  }
  page.assign({});
}

void Pager::release_record(const StoredPage& stored) {
  logs_.of(stored.extent.position).release(stored.extent.position, stored.extent.size);
}

void Pager::release_stored(const StoredPage& stored) {
  for (const auto& [segment, weight] : stored.usage) {
    logs_.of(segment).add_live(segment, -static_cast<int64_t>(weight));
  }
  release_record(stored);
}

PageRequest Pager::request_for(const Page& page) const {
  return {*page.stored(), page.lane().index().id(), page.lane().priority(), first_of_run_};
}

void Pager::read(Page& page, Reply done) {
  const PageRequest request = request_for(page);
  const Extent extent = request.stored.extent;
  // A record in memory may not be on disk yet. It takes the same way, so that the reply is late.
  std::optional<PageContent> resident;
  if (const char* record = logs_.of(extent.position).find(extent.position)) {
    resident = decode_page(request, record);
  }
  reads_.run(
      extent.size,
      [request, resident = std::move(resident)](const SegmentReader& reader) {
        return resident ? Result<PageContent>(*resident) : read_page(request, reader);
      },
      [weak = page.weak_from_this(), extent, first = request.stored.first,
       done = std::move(done)](Result<PageContent> content) {
        Page* same = weak.lock().get();  // its lane keeps it alive
        const StoredPage* stored = same != nullptr ? same->stored() : nullptr;
        if (content && stored != nullptr && stored->extent == extent && stored->first == first) {
          done(same, std::move(*content));
        } else {
          done(nullptr, {});
        }
      });
}

void Pager::load(Page& page, std::function<void()> done) {
  read(page, [this, done = std::move(done)](Page* same, PageContent content) {
    if (same != nullptr) {
      QueueIndex& index = same->lane().index();
      install(*same, std::move(content));
      index.announce();
    }
    done();
  });
}

void Pager::load_front(Page& page) {
  if (std::exchange(page.loading, true)) {
    return;
  }
  read(page, [this, weak = page.weak_from_this(), index = page.lane().index().weak_from_this()](
                 Page* same, PageContent content) {
    if (const auto asked = weak.lock()) {
      asked->loading = false;
    }
    if (same != nullptr) {
      install_front(*same, std::move(content));
    }
    if (const auto owner = index.lock()) {
      owner->announce();
    }
  });
}

Result<> Pager::load_here(Page& page) {
  const PageRequest request = request_for(page);
  const Position position = request.stored.extent.position;
  const char* record = logs_.of(position).find(position);
  auto content =
      record != nullptr ? decode_page(request, record) : read_page(request, reads_.reader());
  WAYBILL_TRY(content);
  install(page, std::move(*content));
  return {};
}

// Hundreds of queues that drain at once cannot each have a whole page, or they would only push
// each other out. The rest stays where it is, behind a new summary.
void Pager::install_front(Page& page, PageContent content) {
  const size_t wanted = std::max<size_t>(limits_.page_entries / 16, 1);
  const bool crowded = memory_.bytes > limits_.memory_budget / 16;
  if (!crowded || content.rebuilt || page.resident() > 0 || content.entries.size() < 2 * wanted) {
    install(page, std::move(content));
    return;
  }
  const std::span<const Entry> entries = content.entries;
  page.lane().split(page, entries.first(wanted));
  page.set_stored(std::make_unique<StoredPage>(
      StoredPage::summarize(page.stored()->extent, entries.subspan(wanted))));
}

bool Pager::install(Page& page, PageContent content) {
  QueueIndex& index = page.lane().index();
  const StoredPage& stored = *page.stored();
  if (content.rebuilt) {
    log_error(
        "the index page at {} is damaged; {} messages were found again in the journal, where "
        "the page had {}",
        reads_.reader().describe(stored.extent.position), content.entries.size(), stored.all.count);
    for (const Entry& entry : content.entries) {
      index.count_in(entry);
    }
    index.ready_ -= stored.all;
    release_stored(stored);
  } else {
    release_record(stored);
  }
  page.set_stored(nullptr);

  const std::vector<Entry> returned(page.entries().begin(), page.entries().end());
  page.assign(std::move(content.entries));
  for (const Entry& entry : returned) {
    if (page.find(entry.id) == nullptr) {
      page.insert(entry);
    } else {
      index.count_out(entry);  // a rebuild found it too
    }
  }
  if (page.empty()) {
    page.lane().remove(page);
    return false;
  }
  page.lane().split_if_large(page);
  return true;
}

}  // namespace waybill::storage
