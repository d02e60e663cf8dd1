#include "engine/screening.hpp"

#include <xxhash.h>

#include "base/text.hpp"
#include "engine/context.hpp"
#include "message/error_code.hpp"
#include "message/identity.hpp"

namespace waybill::engine {
namespace {

using Key = DuplicateFilter::Key;

Key key_of(std::initializer_list<Bytes> parts) {
  boost::container::small_vector<char, 256> joined;
  for (const Bytes part : parts) {
    const size_t start = joined.size();
    joined.resize(start + sizeof(uint32_t) + part.size(), boost::container::default_init);
    put_bytes(put(&joined[start], static_cast<uint32_t>(part.size())), part);
  }
  const XXH128_hash_t hash = XXH3_128bits(joined.data(), joined.size());
  return {hash.low64, hash.high64};
}

std::string header_text(Table headers, Bytes name) {
  const Field field = headers[name];
  return field.is_void() ? std::string() : field.to_text();
}

}  // namespace

Result<Screening> Screening::begin(DuplicateFilter& filter, const Publication& publication,
                                   const Sender& sender, Deduplicate asked) {
  const Message& message = publication.message();
  const Table headers = publication.properties().headers();
  std::string id = header_text(headers, instruction::duplicate_id);
  id = id.empty() ? header_text(headers, instruction::deduplication) : id;
  Screening screening;
  screening.for_all_ = !id.empty();
  if (id.empty() && asked == Deduplicate::no) {
    return screening;
  }
  screening.filter_ = &filter;
  screening.body_ = XXH3_64bits(message.body.data(), message.body.size());
  const auto key_for = [&](Bytes what, auto... more) {
    return key_of(
        {what, sender.host, sender.user, message.exchange,
         sender.is_system ? Bytes() : message.routing_key,
         Bytes(reinterpret_cast<const char*>(&sender.recipients), sizeof sender.recipients),
         more...});
  };
  if (id.empty() && sender.gave_id) {
    const Identity identity(publication.properties(), {});
    id = identity.ids[2].empty() ? identity.ids[1] : identity.ids[2];
  }
  if (!id.empty()) {
    screening.claims_.push_back({By::id, filter.look_up(key_for("id", Bytes(id)))});
  }
  if (asked == Deduplicate::no) {
    return screening;
  }
  const std::string object = header_text(headers, envelope::object_id);
  const std::string version = object.empty() ? "" : header_text(headers, envelope::version);
  const auto object_key = [&](Bytes what) {
    return key_for(what, Bytes(header_text(headers, envelope::data_type)),
                   Bytes(header_text(headers, envelope::data_action)),
                   Bytes(header_text(headers, envelope::destination)), Bytes(object));
  };
  if (!version.empty()) {
    const auto number = parse_number<int64_t>(version);
    if (!number) {
      return fail(Errc::precondition_failed, "the header {} must be a whole number, not '{}'",
                  envelope::version, cut_between_characters(version, 64));
    }
    screening.version_ = *number;
    screening.claims_.push_back({By::version, filter.look_up(object_key("version"))});
  }
  if (asked == Deduplicate::by_content) {
    screening.claims_.push_back(
        {version.empty() ? By::content : By::note, filter.look_up(object_key("content"))});
  }
  if (screening.claims_.empty()) {
    screening.content_ = object_key("identical");
    screening.content_->back() ^= screening.body_;
  }
  return screening;
}

bool Screening::is_ready() const {
  return std::ranges::all_of(claims_, [](const Claim& claim) { return claim.lookup->is_done(); });
}

Result<> Screening::check_rate() const {
  if (content_ && !filter_->admit_identical(*content_)) {
    return fail(ErrorCode::too_many_identical,
                "too many identical messages within a minute; if they are meant, give each an id");
  }
  return {};
}

Result<const DuplicateFilter::Sighting*> Screening::judge(bool lasting,
                                                          const Earlier& earlier) const {
  for (const auto& [by, lookup] : claims_) {
    const auto rehearsed = earlier.find(lookup->key());
    const auto* last = rehearsed != earlier.end() ? &rehearsed->second : lookup->last();
    if (last == nullptr || by == By::note || (by == By::version && version_ > last->version)) {
      continue;
    }
    if (by == By::version && version_ < last->version) {
      return fail(ErrorCode::stale_version,
                  "stale message: version {} of this object came after version {}", version_,
                  last->version);
    }
    if (last->withdrawn) {
      continue;
    }
    if (last->body == body_ && (last->lasting || !lasting)) {
      return last;
    }
    if (last->body != body_ && by != By::content) {
      return fail(by == By::id ? ErrorCode::id_reused : ErrorCode::stale_version,
                  "{} was sent before with another body, {}",
                  by == By::id ? "this duplicate id" : "stale message: this version",
                  rehearsed != earlier.end()
                      ? "in this transaction"
                      : fmt::format("as message {}", std::to_underlying(last->origin)));
    }
  }
  return nullptr;
}

Result<> Screening::rehearse(Earlier& earlier) const {
  const auto original = judge(false, earlier);
  WAYBILL_TRY(original);
  if (*original == nullptr) {
    for (const Claim& claim : claims_) {
      earlier[claim.lookup->key()] = {.body = body_, .version = version_};
    }
  }
  return {};
}

std::string Screening::keys() const {
  std::string keys(claims_.size() * sizeof(Key), '\0');
  for (char* to = keys.data(); const Claim& claim : claims_) {
    to = put(to, claim.lookup->key());
  }
  return keys;
}

void Screening::remember(MessageId origin, bool lasting) const {
  for (const Claim& claim : claims_) {
    filter_->remember(claim.lookup->key(), body_, version_, origin, lasting);
  }
}

std::string keys_with_origin(Bytes keys, MessageId origin) {
  std::string whole(keys);
  if (keys.size() % sizeof(Key) == 0) {
    whole.resize(keys.size() + sizeof origin);
    put(&whole[keys.size()], origin);
  }
  return whole;
}

void allow_resend(Context& context, const Message& message, MessageId id) {
  const Bytes given = message.annotations.text(annotation::filter_keys);
  if (given.size() < sizeof(Key)) {  // they may come from an adapter
    return;
  }
  const std::string whole = keys_with_origin(given, origin_of(message, id));
  if (context.is_follower()) {
    return context.cluster->allow_resend(whole);
  }
  const auto origin = load<MessageId>(&whole[whole.size() - sizeof id]);
  for (ByteReader keys(whole); keys.rest().size() >= sizeof(Key);) {
    context.duplicates.withdraw(keys.read<Key>(), origin);
  }
}

}  // namespace waybill::engine
