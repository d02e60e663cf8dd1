#include "engine/selection.hpp"

#include "message/identity.hpp"

namespace waybill::engine {
namespace {

bool has_header(Table headers, Bytes wanted) {
  const size_t equals = wanted.find('=');
  const auto header = headers.find(wanted.substr(0, equals));
  return header && (equals == Bytes::npos || text_of(*header) == wanted.substr(equals + 1));
}

}  // namespace

Selection Selection::decode(Table table) {
  const auto time = [&](Bytes name) {
    const auto count = table[name].integer();
    return count ? std::optional(Time(Duration(*count))) : std::nullopt;
  };
  Selection selection{.part = static_cast<Part>(table.integer("part")),
                      .id = std::string(table.text("id")),
                      .header = std::string(table.text("header")),
                      .text = std::string(table.text("text")),
                      .cause = std::string(table.text("cause")),
                      .since = time("since"),
                      .until = time("until"),
                      .all_below = static_cast<MessageId>(table.integer("all_below"))};
  for (const Field& name : table["id_headers"].array()) {
    selection.id_headers.emplace_back(name.value);
  }
  for (ByteReader listed(table.text("listed")); !listed.at_end();) {
    selection.listed.push_back(listed.read<MessageId>());
  }
  return selection;
}

TableWriter Selection::encode() const {
  ArrayWriter names;
  for (const std::string& name : id_headers) {
    names.text(name);
  }
  TableWriter table;
  table.integer("part", std::to_underlying(part))
      .text("id", id)
      .array("id_headers", names.view())
      .text("header", header)
      .text("text", text)
      .text("cause", cause)
      .text("listed",
            {reinterpret_cast<const char*>(listed.data()), std::span(listed).size_bytes()})
      .integer("all_below", static_cast<int64_t>(all_below));
  for (const auto& [name, time] : {std::pair("since", since), std::pair("until", until)}) {
    if (time) {
      table.integer(name, milliseconds_of(*time));
    }
  }
  return table;
}

void Selection::read(Queue& queue, storage::Cursor from, size_t most,
                     storage::IndexReader::Reply done) const {
  storage::Wanted wanted{in_flight, std::nullopt, all_below, listed, transient_below};
  if (part == Part::waiting) {
    wanted.aside = queue.entries_behind();
  }
  if (!cause.empty()) {
    wanted.priority = queue.find_lane_for_cause(cause);
    if (!wanted.priority) {
      wanted = {.all_below = {}};
    }
  }
  storage::IndexReader::read(queue.index(part), wanted, from, looks_at_content() ? SIZE_MAX : most,
                             std::move(done));
}

bool Selection::matches(const storage::Slice::Item& item) const {
  if (!looks_at_content() || item.message.empty()) {
    return !looks_at_content();
  }
  const Message message = Message::decode(item.message);
  Properties properties;
  ensure(properties.decode(message.properties));
  return message.arrived >= since.value_or(Time::min()) &&
         message.arrived <= until.value_or(Time::max()) &&
         (header.empty() || has_header(properties.headers(), header)) &&
         (id.empty() || Identity(properties, id_headers).is_known_as(id)) &&
         (text.empty() ||
          memmem(message.body.data(), message.body.size(), text.data(), text.size()) != nullptr);
}

}  // namespace waybill::engine
