#include "storage/lane.hpp"

namespace waybill::storage {

Lane::Iterator Lane::first_reaching(MessageId id) const {
  if (empty()) {
    return pages_.end();
  }
  return std::ranges::lower_bound(pages_, id, {}, [](const auto& page) { return page->last(); });
}

Lane::Iterator Lane::place_of(const Page* page) const {
  return page == nullptr ? pages_.end()
                         : std::ranges::find(pages_, page, &std::shared_ptr<Page>::get);
}

Page* Lane::page_of(MessageId id) const {
  const auto page = first_reaching(id);
  return page != pages_.end() && (*page)->first() <= id ? page->get() : nullptr;
}

Page* Lane::page_after(const Page& page) const {
  const auto after = place_of(&page) + 1;
  return after != pages_.end() ? after->get() : nullptr;
}

Page& Lane::add_page(const Page* next) {
  Page& page = **pages_.insert(place_of(next), std::make_shared<Page>(*this, memory_));
  find_ends();
  return page;
}

void Lane::remove(const Page& page) {
  pages_.erase(place_of(&page));
  find_ends();
}

void Lane::find_ends() {
  head_ = pages_.empty() ? nullptr : pages_.front().get();
  tail_ = pages_.empty() ? nullptr : pages_.back().get();
}

void Lane::add_tail() {
  if (pages_.size() > 2 && pages_.back()->stored() == nullptr) {
    pages_.back()->make_due();
  }
  add_page(nullptr);
}

bool Lane::insert(const Entry& entry) {
  const auto place = first_reaching(entry.id);
  if (place == pages_.end()) {
    push(entry);
    return true;
  }
  Page& page = **place;
  if (entry.id < page.first() && !has_room(page)) {
    const bool fits_before = place != pages_.begin() && has_room(*place[-1]);
    (fits_before ? *place[-1] : add_page(&page)).push(entry);
    return true;
  }
  if (page.find(entry.id) != nullptr) {
    return false;
  }
  page.insert(entry);
  split_if_large(page);
  return true;
}

void Lane::split(Page& page, std::span<const Entry> lowest) {
  Page& lower = add_page(&page);
  lower.assign({lowest.begin(), lowest.end()});
  lower.earliest_expiry = page.earliest_expiry;
}

void Lane::split_if_large(Page& page) {
  std::span<const Entry> rest = page.entries();
  if (page.stored() == nullptr && rest.size() > 2 * size_t{page_entries_}) {
    for (; rest.size() > page_entries_; rest = rest.subspan(page_entries_)) {
      split(page, rest.first(page_entries_));
    }
    page.assign({rest.begin(), rest.end()});
  }
}

}  // namespace waybill::storage
