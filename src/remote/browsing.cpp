// `waybill browse`, and `waybill parked` with its `show` and `export`. None changes a queue.
#include <algorithm>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "remote/files.hpp"
#include "remote/rows.hpp"
#include "remote/selection.hpp"
#include "remote/signals.hpp"

namespace waybill::remote {
namespace {

constexpr uint64_t usual_limit = 50;
constexpr size_t preview_size = 60;

std::string preview(std::string_view body) {
  const std::string_view start = cut_between_characters(body, preview_size);
  if (!is_utf8(start) || start.contains('\0')) {
    return "(not text)";
  }
  return std::string(start) + (start.size() < body.size() ? "…" : "");
}

std::vector<std::string> columns_for(std::string_view state) {
  if (state == "parked" || state == "original") {
    return {"sequence", "id", "arrived_at", "since", "attempts", "cause"};
  }
  if (state == "delayed") {
    return {"sequence", "id", "arrived_at", "due_at", "attempts", "cause"};
  }
  return {"sequence", "id", "arrived_at", "routing_key"};
}

std::string in_full(const json::value& message, std::string_view body) {
  Table table;
  for (const auto& member : members(message)) {
    if (const std::string name(member.key());
        !name.starts_with("payload") && name != "properties") {
      table.add({name, cell(member.value(), name)});
    }
  }
  for (const auto& property : members(field(message, "properties"))) {
    if (property.key() != "headers") {
      table.add({property.key(), text_of(property.value())});
    }
  }
  for (const auto& header : members(field(message, "properties.headers"))) {
    table.add({"header " + std::string(header.key()), text_of(header.value())});
  }
  table.add({"size", format_size(body.size())});
  return fmt::format("{}\n{}\n", table.text(), printable(body, "\n\t"));
}

// An empty answer often means that the operator looked at the wrong part of the queue.
void note_absence(Api& api, const Options& options, const Selection& selection) {
  std::string others;
  if (const auto queue = api.get(queue_path(options, selection))) {
    for (const auto& [state, name] : {std::pair("waiting", "messages_ready"),
                                      {"in-flight", "messages_unacknowledged"},
                                      {"delayed", "messages_delayed"},
                                      {"parked", "messages_parked"}}) {
      if (const uint64_t count = number_of(field(*queue, name)); count != 0) {
        others += fmt::format("{}{} {}", others.empty() ? "" : ", ", count, state);
      }
    }
  }
  note(fmt::format("No {} message matches.{}", selection.state,
                   others.empty() ? "" : " The queue has " + others + "; --state chooses which."));
}

}  // namespace

Result<> browse(const Options& options, const Selection& selection, const View& view) {
  auto pages = pages_of(options, selection);
  WAYBILL_TRY(pages);
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const bool brief = !options.json && !view.full && !view.raw;
  pages->limit = selection.limit != 0 ? selection.limit : usual_limit;
  pages->query["truncate"] = brief ? 2 * preview_size : 0;

  const std::vector<std::string> columns = columns_for(selection.state);
  std::vector<std::string> heading = columns;
  heading.insert(heading.end(), {"size", "body"});
  Table table;
  table.add(heading);
  table.align_right(columns.size());
  uint64_t shown = 0;
  const auto more = read_pages(*api, *pages, [&](const json::value& message) -> Result<> {
    ++shown;
    if (options.json) {
      return print(compact_json(message) + '\n');
    }
    const auto body = body_of(message);
    WAYBILL_TRY(body);
    if (!brief) {
      return print(view.raw ? *body : (shown == 1 ? "" : "\n") + in_full(message, *body));
    }
    std::vector<std::string> cells = cells_of(message, columns, table);
    cells.push_back(format_size(number_of(field(message, "payload_bytes"))));
    cells.push_back(field(message, "damaged") == true ? "(damaged on disk)" : preview(*body));
    table.add(cells);
    return {};
  });
  WAYBILL_TRY(more);
  if (shown == 0) {
    note_absence(*api, options, selection);
  } else if (brief) {
    WAYBILL_TRY(print(table.text()));
  }
  if (*more) {
    note(fmt::format("Stopped at {}; --limit shows more", counted(shown, "message")));
  }
  return {};
}

Result<> export_messages(const Options& options, const Selection& selection,
                         const std::string& file) {
  auto pages = pages_of(options, selection);
  WAYBILL_TRY(pages);
  pages->query["export"] = true;
  pages->page_size = 1000;
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  catch_signals();  // so that an unfinished file is removed
  Output output(file, false);
  WAYBILL_TRY(output.open());
  uint64_t count = 0;
  {
    Progress progress;
    WAYBILL_TRY(read_pages(*api, *pages, [&](const json::value& message) {
      ++count;
      if (file != "-") {
        progress.show("Exported " + counted(count, "message"));
      }
      return output.write(compact_json(message) + '\n');
    }));
  }
  WAYBILL_TRY(output.finish());
  note("Exported " + counted_in(count, selection.state));
  return {};
}

Result<> count_parked(const Options& options, const std::optional<std::string>& queue) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const std::string vhost = options.vhost_or_default();
  if (queue) {
    // A mistyped name must not pass for a queue with nothing parked.
    WAYBILL_TRY(api->get(path_of({"queues", vhost, *queue})));
  }
  auto all = api->get(queue || options.vhost ? path_of({"parked", vhost}) : "/parked");
  WAYBILL_TRY(all);
  std::vector<const json::value*> groups;
  for (const json::value& group : items(*all)) {
    if (!queue || text_of(field(group, "queue")) == *queue) {
      groups.push_back(&group);
    }
  }
  std::ranges::stable_sort(groups, std::greater(), [](const json::value* group) {
    return number_of(field(*group, "count"));
  });
  if (options.json) {
    return print(as_json(groups));
  }
  return print(groups.empty() ? "Nothing is parked\n"
                              : as_table(groups, {"vhost", "queue", "count", "cause"}));
}

}  // namespace waybill::remote
