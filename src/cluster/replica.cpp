#include "cluster/replica.hpp"

#include "engine/client.hpp"

namespace waybill::cluster {
namespace {

using engine::Document;

std::vector<Document> read_documents(Reader& fields) {
  std::vector<Document> documents;
  while (!fields.at_end()) {
    Document& document =
        documents.emplace_back(Document{std::string(fields.text()), std::string(fields.text())});
    if (fields.flag()) {
      document.body = fields.text();
    }
  }
  return documents;
}

using Bodies = std::map<std::pair<Bytes, Bytes>, const std::optional<std::string>*>;

Bodies bodies_of(const std::vector<Document>& documents) {
  Bodies bodies;
  for (const Document& document : documents) {
    bodies[{document.kind, document.key}] = &document.body;
  }
  return bodies;
}

}  // namespace

void Replica::queue_ended(uint64_t id, Bytes user) {
  has_changed_ = true;
  endings_[id] = {std::string(user), promise().mark};
}

engine::Promise Replica::promise() {
  if (std::exchange(has_changed_, false)) {
    ++wanted_;
    has_news_ = true;
  }
  return {passed_, wanted_};
}

void Replica::linked() {
  for (auto& [id, ending] : endings_) {
    ending.is_told = false;
  }
  asked_ = *passed_;
  has_news_ = true;
}

void Replica::tell_main() {
  if (!has_news_ || !main_.takes_work()) {
    return;
  }
  has_news_ = false;
  for (auto& [id, ending] : endings_) {
    if (!std::exchange(ending.is_told, true)) {
      main_.frame(Type::queue_ended).values(id).text(ending.user);
    }
  }
  if (std::exchange(asked_, wanted_) != wanted_) {
    main_.frame(Type::barrier).values(wanted_);
  }
}

void Replica::take(Type type, Reader& fields) {
  const uint64_t number = fields.id();
  if (type == Type::barrier_passed) {
    *passed_ = number;
    std::erase_if(endings_, [&](const auto& item) { return item.second.barrier <= number; });
    return;
  }
  engine::Context& context = engine_.context();
  const std::vector<Document> documents = read_documents(fields);
  context.editing = true;
  if (type == Type::snapshot) {
    catch_up(documents);
  } else {
    std::ranges::for_each(documents, [&](const Document& document) { apply(document); });
  }
  engine_.users().store_edited();
  context.editing = false;
  has_definitions_ = has_changed_ = true;
  remove_orphans();
  if (main_.is_linked()) {
    main_.frame(Type::has_definitions).values(number);
  }
}

void Replica::catch_up(const std::vector<Document>& all) {
  const std::vector<Document> own = engine_.shared_documents();
  const Bodies wanted = bodies_of(all);
  for (const Document& document : own | std::views::reverse) {
    if (!wanted.contains({document.kind, document.key})) {
      apply({document.kind, document.key, std::nullopt});
    }
  }
  const Bodies had = bodies_of(own);
  for (const Document& document : all) {
    // A binding that was the same has gone if one of its ends has been replaced.
    const auto* before = find_in(had, std::pair<Bytes, Bytes>(document.kind, document.key));
    if (before == nullptr || *before != document.body || document.kind == "binding") {
      apply(document);
    }
  }
}

void Replica::apply(const Document& document) {
  if (document.kind == "queue" && document.body) {
    const auto id = static_cast<uint64_t>(Table(*document.body).integer("id"));
    if (endings_.contains(id)) {
      return;
    }
    added_queues_.push_back(id);
  }
  engine_.apply(document);
}

// An exclusive queue whose client went while it was being declared.
void Replica::remove_orphans() {
  engine::Context& context = engine_.context();
  for (const uint64_t id : std::exchange(added_queues_, {})) {
    engine::Queue* queue = find_in(context.queues, id);
    if (queue != nullptr && queue->owner() == nullptr &&
        engine::run_of_client(queue->owner_key()) == context.settings.membership.value().run) {
      queue->host().remove(*queue, {});
    }
  }
}

}  // namespace waybill::cluster
