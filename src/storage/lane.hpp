// The pages of one queue at one priority, in order of id. It reads and writes nothing. The engine's
// thread only.
#pragma once

#include "storage/page.hpp"

namespace waybill::storage {

class QueueIndex;

class Lane {
 public:
  Lane(QueueIndex& index, uint8_t priority, PageMemory& memory, size_t page_entries)
      : index_(&index), memory_(memory), page_entries_(page_entries), priority_(priority) {}
  Lane(const Lane&) = delete;

  QueueIndex& index() const { return *index_; }
  void hand_to(QueueIndex& index) { index_ = &index; }
  uint8_t priority() const { return priority_; }

  // Only a lane's sole page can be empty: it is kept for the next entry.
  const std::vector<std::shared_ptr<Page>>& pages() const { return pages_; }
  bool empty() const { return head_ == nullptr || head_->empty(); }
  Page& front() const { return *head_; }

  // Its id must be the highest.
  void push(Entry entry) {
    if (tail_ == nullptr || !has_room(*tail_)) [[unlikely]] {
      add_tail();
    }
    tail_->push(entry);
  }

  // The front page must be in memory.
  void pop() {
    Page& page = front();
    page.pop();
    if (&page != tail_ && page.empty()) [[unlikely]] {
      remove(page);
    }
  }

  // False if the id is there already, as far as memory shows.
  bool insert(const Entry& entry);

  using Iterator = std::vector<std::shared_ptr<Page>>::const_iterator;
  // The first page that has this id or a higher one.
  Iterator first_reaching(MessageId id) const;
  // The page whose ids enclose this one, or null.
  Page* page_of(MessageId id) const;
  Page* page_after(const Page& page) const;
  // An empty page in front of `next`, or at the end. The caller fills it.
  Page& add_page(const Page* next);
  void remove(const Page& page);
  // Gives the page's lowest entries one of their own, in front of it. The caller takes them out.
  void split(Page& page, std::span<const Entry> lowest);
  // Entries that come back may make a page too large to stay in memory.
  void split_if_large(Page& page);

 private:
  bool has_room(const Page& page) const {
    return page.stored() == nullptr && page.resident() < page_entries_;
  }
  Iterator place_of(const Page* page) const;
  void add_tail();
  void find_ends();

  QueueIndex* index_;
  PageMemory& memory_;
  std::vector<std::shared_ptr<Page>> pages_;
  const uint32_t page_entries_;
  const uint8_t priority_;
  // Of `pages_`, one load nearer for each message.
  Page* head_ = nullptr;
  Page* tail_ = nullptr;
};

}  // namespace waybill::storage
