// Looking into a queue, which changes nothing.
#include "api/handlers.hpp"
#include "api/message_json.hpp"
#include "api/selections.hpp"
#include "api/view.hpp"
#include "base/text.hpp"
#include "message/identity.hpp"

namespace waybill::api {
namespace {

constexpr size_t most_browsed_bytes = 16 * mib;
constexpr Duration longest_search = 1500ms;

Result<storage::Cursor> read_cursor(std::optional<Bytes> text) {
  if (!text) {
    return storage::Cursor();
  }
  const size_t dash = std::min(text->find('-'), text->size());
  const auto priority = parse_number<uint8_t>(text->substr(0, dash));
  const auto after = parse_number<uint64_t>(text->substr(std::min(dash + 1, text->size())));
  if (!priority || !after) {
    return fail(Errc::malformed, "the parameter 'after' must be the 'next' of an earlier answer");
  }
  return storage::Cursor{*priority, MessageId{*after}};
}

json::object describe(const engine::Selection& selection, const storage::Slice::Item& item,
                      bool was_delivered, const PayloadForm& form) {
  const storage::Entry& entry = item.entry;
  json::object object{{"sequence", std::to_underlying(entry.id)}, {"state", state_of(selection)}};
  if (item.message.empty()) {
    object["damaged"] = true;
    return object;
  }
  const Message message = Message::decode(item.message);
  const Table notes = message.annotations;
  const engine::Publication publication(message);
  const Identity identity(publication.properties(), selection.id_headers);
  object["journey"] = std::to_underlying(origin_of(message, entry.id));
  object["id"] = text_or_null(identity.id());
  object["arrived_at"] = milliseconds_of(message.arrived);
  object["redelivered"] = was_delivered || notes.find(annotation::retries).has_value();
  object["attempts"] = notes.integer(annotation::retries);
  if (const auto cause = notes.find(annotation::cause)) {
    object["cause"] = cause->value;
    object["since"] = notes.integer(annotation::since);
  }
  if (entry.expires() != storage::never) {
    object[selection.part == Part::delayed ? "due_at" : "expires_at"] = uint64_t{entry.expires_ms};
  }
  if (const auto expires = notes[annotation::expires].integer()) {
    object["expires_at"] = *expires;
  }
  add_message(object, message, form);
  return object;
}

// Gathers one answer's worth of messages, a slice a turn.
struct Browser : std::enable_shared_from_this<Browser> {
  void read_on() {
    const auto queue = queue_for(*call, engine::Right::read);
    if (!queue) {
      call->refuse(queue.error());
    } else if (!call->http().is_abandoned()) {
      selection.read(**queue, cursor, limit - messages.size(),
                     [self = shared_from_this(), index = (*queue)->index().weak_from_this()](
                         const storage::Slice& slice) { self->take(slice, index.lock().get()); });
    }
  }

  void take(const storage::Slice& slice, const storage::QueueIndex* index) {
    for (const storage::Slice::Item& item : slice.items) {
      if (selection.matches(item)) {
        const size_t body_size = item.entry.body_size;
        bytes += item.entry.size - body_size + std::min(body_size, form.truncate);
        if (messages.size() == limit || (bytes > most_browsed_bytes && !messages.empty())) {
          answer(true);
          return;
        }
        const bool was_delivered = selection.in_flight
                                       ? item.entry.deliveries > 1
                                       : index != nullptr && index->was_delivered(item.entry);
        messages.push_back(describe(selection, item, was_delivered, form));
      }
      cursor = storage::Cursor::behind(item.entry);
    }
    cursor = slice.end;
    if (slice.is_last || messages.size() == limit ||
        call->engine().context().clock.uptime() > deadline) {
      answer(!slice.is_last);
    } else {
      read_on();
    }
  }

  void answer(bool has_more) {
    json::object object{{"messages", std::move(messages)}, {"next", nullptr}};
    if (has_more) {
      object["next"] = fmt::format("{}-{}", cursor.priority, std::to_underlying(cursor.after));
    }
    if (is_audited) {
      call->audit_note = fmt::format("export of {} messages", state_of(selection));
      call->commit(200, std::move(object));
    } else {
      call->respond(200, object);
    }
  }

  CallRef call;
  engine::Selection selection;
  storage::Cursor cursor;
  size_t limit = 1;
  PayloadForm form;
  Duration deadline{};
  bool is_audited = false;
  json::array messages;
  size_t bytes = 0;
};

}  // namespace

Result<> browse_messages(const CallRef& call) {
  const auto queue = queue_for(*call, engine::Right::read);
  WAYBILL_TRY(queue);
  json::object query;
  for (const auto& [name, value] : call->request().query) {
    query[name] = value;
  }
  const json::value fields = std::move(query);
  Form form(fields);
  auto selection = read_selection(*call, form.text("state", "waiting"), form);
  const bool always_base64 = read_always_base64(form);
  const auto limit = call->query_number("limit", 50, 1, 1000);
  const auto truncate = call->query_number("truncate", 64 * kib, 0, INT64_MAX);
  const auto exports = call->query_flag("export");
  const auto cursor = read_cursor(call->query("after"));
  for (const Bytes read_already : {"limit", "truncate", "export", "after"}) {
    form.has(read_already);
  }
  WAYBILL_TRY(selection);
  WAYBILL_TRY(form.finish(true));
  WAYBILL_TRY(limit);
  WAYBILL_TRY(truncate);
  WAYBILL_TRY(exports);
  WAYBILL_TRY(cursor);

  const auto browser = std::make_shared<Browser>();
  browser->call = call;
  browser->cursor = *cursor;
  browser->limit = *limit;
  browser->form = {*exports || *truncate == 0 ? SIZE_MAX : *truncate, always_base64};
  browser->deadline = call->engine().context().clock.uptime() + longest_search;
  browser->is_audited = *exports && !call->query("after");
  narrow(call, **queue, std::move(*selection), [browser](engine::Selection narrowed) {
    browser->selection = std::move(narrowed);
    browser->read_on();
    return Result<>();
  });
  return {};
}

Result<> list_parked(const CallRef& call) {
  const bool sees_all = call->sees_all();
  std::vector<Row> rows;
  for (const engine::VirtualHost* host : call->visible_hosts()) {
    std::vector<const engine::Queue*> queues;
    for (const auto& [name, queue] : host->queues()) {
      if (queue->count(Part::parked) > 0 && !is_hidden(*queue) &&
          (sees_all || call->user().check(engine::Right::read, *host, queue->kind(), name))) {
        queues.push_back(queue.get());
      }
    }
    std::ranges::sort(queues, {}, &engine::Queue::name);
    for (const engine::Queue* queue : queues) {
      for (const auto& [cause, count] : queue->parked_groups()) {
        rows.push_back({queue->name(), [host = host->name(), name = queue->name(),
                                        cause = std::string(cause), count](View& view) {
                          view.set("vhost", host);
                          view.set("queue", name);
                          view.set("cause", cause);
                          view.set("count", count);
                          return true;
                        }});
      }
    }
  }
  return respond_with_list(call, std::move(rows));
}

}  // namespace waybill::api
