#include "storage/page_merger.hpp"

#include "storage/queue_index.hpp"

namespace waybill::storage {

void PageMerger::consider() {
  const size_t pages = core_.pager.memory().stored_pages;
  const size_t next_threshold = std::max(core_.limits.pages_before_merging, pages + pages / 2);
  if (!runs_.empty() || pages <= threshold_ || core_.journal.is_stalled()) {
    threshold_ = std::min(threshold_, next_threshold);
    return;
  }
  threshold_ = next_threshold;
  for (const QueueIndex& index : core_.indexes) {
    for (const auto& lane : index.lanes_) {
      plan(*lane);
    }
  }
  read_next();
}

void PageMerger::plan(const Lane& lane) {
  Run run;
  size_t entries = 0;
  const auto end_run = [&] {
    if (run.size() > 1) {
      runs_.push_back(run);
    }
    run.clear();
    entries = 0;
  };
  for (const auto& page : lane.pages()) {
    const StoredPage* stored = page->stored();
    if (stored == nullptr || entries + stored->all.count > core_.limits.page_entries) {
      end_run();
    }
    if (stored != nullptr) {
      run.push_back(page);
      entries += stored->all.count;
    }
  }
  end_run();
}

void PageMerger::read_next() {
  while (!runs_.empty()) {
    const Run& run = runs_.back();
    const auto page = contents_.size() < run.size() ? run[contents_.size()].lock() : nullptr;
    if (page && page->stored() != nullptr) {
      core_.pager.read(*page, [this](Page* same, PageContent content) {
        // An empty note matches no page, so the merge stops short of one that could not be read.
        read_as_.push_back(same != nullptr
                               ? std::pair(same->stored()->extent, same->stored()->first)
                               : std::pair(Extent{}, MessageId{}));
        contents_.push_back(std::move(content));
        read_next();
      });
      return;
    }
    merge();
    runs_.pop_back();
    contents_.clear();
    read_as_.clear();
  }
}

// Takes the run's pages for as long as they are still as they were read, and still neighbours.
void PageMerger::merge() {
  std::shared_ptr<Page> merged;
  for (size_t number = 0; number < contents_.size(); ++number) {
    const auto page = runs_.back()[number].lock();
    const StoredPage* stored = page ? page->stored() : nullptr;
    if (stored == nullptr || std::pair(stored->extent, stored->first) != read_as_[number] ||
        (merged && page->lane().page_after(*merged) != page.get()) ||
        !core_.pager.install(*page, std::move(contents_[number]))) {
      break;
    }
    if (!merged) {
      merged = page;
      continue;
    }
    if (page->lane().page_after(*merged) != page.get()) {
      break;  // it turned out so large that it was split
    }
    for (const Entry& entry : page->entries()) {
      merged->push(entry);
    }
    page->lane().remove(*page);
  }
  if (merged) {
    core_.pager.store(*merged);
  }
}

}  // namespace waybill::storage
