// Joins small stored pages. Thousands of queues that grow at once each get a small part of the
// memory and so write small pages, whose summaries would otherwise grow with the backlog. The
// engine's thread only.
#pragma once

#include "storage/core.hpp"

namespace waybill::storage {

class PageMerger {
 public:
  explicit PageMerger(Core& core) : core_(core), threshold_(core.limits.pages_before_merging) {}

  // Starts a pass over all queues, if there are many more stored pages than after the last.
  void consider();

 private:
  using Run = std::vector<std::weak_ptr<Page>>;

  void plan(const Lane& lane);
  void read_next();
  void merge();

  Core& core_;
  size_t threshold_;
  std::vector<Run> runs_;              // of neighbours that fit one page; the last is in hand
  std::vector<PageContent> contents_;  // of its pages so far
  std::vector<std::pair<Extent, MessageId>> read_as_;
};

}  // namespace waybill::storage
