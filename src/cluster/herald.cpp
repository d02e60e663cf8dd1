#include "cluster/herald.hpp"

namespace waybill::cluster {
namespace {

void write_document(Buffer& out, const engine::Document& document) {
  Writer fields(out);
  fields.text(document.kind).text(document.key).values(document.body.has_value());
  if (document.body) {
    fields.text(*document.body);
  }
}

}  // namespace

void Herald::share(const engine::Document& document) {
  version_ += open_.empty() ? 1 : 0;
  write_document(open_, document);
}

void Herald::post(Type type, Buffer documents) {
  // A later ticket would have unrelated messages synced first.
  notices_.push_back(
      {engine_.context().definitions_ticket, ++last_serial_, version_, type, std::move(documents)});
}

void Herald::seal() {
  if (!open_.empty()) {
    post(Type::changes, std::exchange(open_, {}));
  }
}

void Herald::greet(Guest& guest) {
  seal();
  Buffer documents;
  for (const engine::Document& document : engine_.shared_documents()) {
    write_document(documents, document);
  }
  post(Type::snapshot, std::move(documents));
  Follower& follower = followers_[guest.run()];
  follower = {.guest = &guest, .snapshot = last_serial_, .version = follower.version};
}

void Herald::forget(const Guest& guest) {
  if (const auto found = followers_.find(guest.run());
      found != followers_.end() && found->second.guest == &guest) {
    found->second = {.version = found->second.version};
  }
}

void Herald::take_version(const Guest& guest, uint64_t version) {
  if (const auto found = followers_.find(guest.run()); found != followers_.end()) {
    found->second.version = version;
  }
}

void Herald::take_barrier(const Guest& guest, uint64_t number) {
  if (const auto found = followers_.find(guest.run()); found != followers_.end()) {
    found->second.barriers.emplace_back(version_, number);
  }
}

void Herald::send(const Notice& notice) {
  committed_ = notice.version;
  for (const auto& [run, follower] : followers_) {
    const bool is_for_it = notice.type == Type::snapshot ? notice.serial == follower.snapshot
                                                         : notice.serial > follower.snapshot;
    if (follower.guest != nullptr && is_for_it) {
      follower.guest->frame(notice.type).values(notice.version).raw(notice.documents.view());
    }
  }
}

// A run that began after this one does nothing before its first snapshot, so it counts only once it
// has asked for that. An older one may be at work with what an earlier main engine told it.
uint64_t Herald::find_version_everywhere() {
  const View& view = surroundings_.view();
  const Run self = surroundings_.self().run;
  for (const auto* holders : {&view.homes, &view.fronts}) {
    for (const Holder& holder : *holders) {
      if (holder.run != Run{} && holder.run < self) {
        followers_.try_emplace(holder.run);
      }
    }
  }
  std::erase_if(followers_, [&](const auto& item) { return view.is_over(item.first); });
  uint64_t version = committed_;
  for (const auto& [run, follower] : followers_) {
    version = std::min(version, follower.version);
  }
  return version;
}

bool Herald::end_turn() {
  seal();
  const storage::Journal& journal = engine_.context().store.journal();
  for (; !notices_.empty() && journal.is_synced(notices_.front().ticket); notices_.pop_front()) {
    send(notices_.front());
  }
  const uint64_t before = *everywhere_;
  if (before < version_) {
    *everywhere_ = std::max(before, find_version_everywhere());
  }
  for (auto& [run, follower] : followers_) {
    for (auto& barriers = follower.barriers;
         !barriers.empty() && barriers.front().first <= *everywhere_; barriers.pop_front()) {
      follower.guest->frame(Type::barrier_passed).values(barriers.front().second);
    }
  }
  return *everywhere_ != before;
}

}  // namespace waybill::cluster
