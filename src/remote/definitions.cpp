// `waybill apply`, `export`, `history` and `rollback`.
#include <algorithm>

#include "base/text.hpp"
#include "remote/api.hpp"
#include "remote/files.hpp"
#include "remote/terminal.hpp"
#include "remote/yaml.hpp"

namespace waybill::remote {
namespace {

std::string definitions_path(const Options& options) {
  return options.vhost ? path_of({"definitions", *options.vhost}) : "/definitions";
}

// By dotted path, each as JSON.
using Fields = std::map<std::string, std::string>;

void flatten(const json::value& value, const std::string& path, Fields& into) {
  if (const json::object* object = value.if_object()) {
    for (const auto& member : *object) {
      flatten(member.value(), (path.empty() ? path : path + '.') + std::string(member.key()), into);
    }
  } else if (std::ranges::any_of(items(value), &json::value::is_object)) {
    for (size_t number = 0; const json::value& item : items(value)) {
      flatten(item, fmt::format("{}.{}", path, ++number), into);
    }
  } else if (!value.is_null()) {
    into[path] = compact_json(value);
  }
}

// Of a long one, such as a stylesheet, the part from where it differs from the other.
std::string excerpt(std::string_view value, std::string_view other = "") {
  constexpr size_t most = 160;
  if (value.size() <= most) {
    return std::string(value);
  }
  const size_t same = std::ranges::mismatch(value, other).in1 - value.begin();
  const size_t start = cut_between_characters(value, std::max(same, most / 4) - most / 4).size();
  const std::string_view part = cut_between_characters(value.substr(start), most);
  return fmt::format("{}{}{}", start > 0 ? "..." : "", part,
                     start + part.size() < value.size() ? "..." : "");
}

// What differs in a change; of an addition, what the heading does not say and is not blank.
std::string details(const json::value& change, bool added) {
  Fields before;
  Fields after;
  flatten(field(change, "before"), "", before);
  flatten(field(change, "after"), "", after);
  for (const auto& [path, value] : before) {
    after.try_emplace(path, "(none)");
  }
  std::string text;
  for (const auto& [path, value] : after) {
    const std::string& old = before.try_emplace(path, "(none)").first->second;
    const bool blank =
        !path.contains('.') && (value == "false" || value == "[]" || value == "\"\"");
    if (!added && old != value) {
      text += printable(
                  fmt::format("    {}: {} -> {}", path, excerpt(old, value), excerpt(value, old))) +
              '\n';
    } else if (added && !blank && path != "name" && path != "vhost" && path != "address" &&
               path != "code") {
      text += printable(fmt::format("    {}: {}", path, excerpt(value))) + '\n';
    }
  }
  return text;
}

std::string diff(const json::value& report, bool dry_run) {
  std::string text;
  std::map<std::string, size_t> counts;
  for (const json::value& change : items(field(report, "changes"))) {
    const std::string action = text_of(field(change, "action"));
    ++counts[action];
    const char sign = action == "add" ? '+' : (action == "remove" ? '-' : '~');
    text += fmt::format("{} {} {}\n", sign, printable(text_of(field(change, "kind"))),
                        printable(text_of(field(change, "name"))));
    text += sign == '-' ? "" : details(change, sign == '+');
  }
  if (text.empty()) {
    return "Nothing to change\n";
  }
  if (dry_run) {
    return text + fmt::format("Would add {}, change {} and remove {}; nothing was changed\n",
                              counts["add"], counts["change"], counts["remove"]);
  }
  const std::string version = text_of(field(report, "version"));
  return text + fmt::format("{} added, {} changed, {} removed{}\n", counts["add"], counts["change"],
                            counts["remove"], version.empty() ? "" : ": version " + version);
}

// "users, systems"
std::string skipped_in(const json::value& report) {
  std::string keys;
  for (const json::value& key : items(field(report, "skipped"))) {
    keys += (keys.empty() ? "" : ", ") + text_of(key);
  }
  return keys;
}

bool is_all_skipped(const DefinitionsFile& file, const json::value& report) {
  const size_t skipped = items(field(report, "skipped")).size();
  if (skipped == 0 || !items(field(report, "changes")).empty()) {
    return false;
  }
  const json::value document = file.parsed();
  size_t filled = 0;
  for (const auto& section : members(document)) {
    filled += items(section.value()).empty() ? 0 : 1;
  }
  return filled == skipped;
}

Result<> print_report(const json::value& report, const Options& options, bool dry_run) {
  if (options.json) {
    return print(indented_json(report));
  }
  for (const json::value& sentence : items(field(report, "ignored"))) {
    note("Ignored: " + text_of(sentence));
  }
  if (const std::string skipped = skipped_in(report); !skipped.empty()) {
    note(fmt::format("Skipped because of --vhost: {}", skipped));
  }
  return print(diff(report, dry_run));
}

std::vector<std::string> version_row(const json::value& version) {
  const json::value& timestamp = field(version, "timestamp");
  return {text_of(field(version, "version")),
          timestamp.is_int64() ? local_time(timestamp.get_int64()) : "",
          text_of(field(version, "user")), text_of(field(version, "summary"))};
}

}  // namespace

Result<> apply_definitions(const Options& options, const Transfer& transfer) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  auto file = read_definitions(transfer.file);
  WAYBILL_TRY(file);
  const std::string path = fmt::format("{}?report=true&dry_run={}&prune={}",
                                       definitions_path(options), transfer.dry_run, transfer.prune);
  auto report = api->call({"POST", path, file->json});
  if (!report && !report.error().field.empty()) {
    return file->locate(report.error());
  }
  WAYBILL_TRY(report);
  if (!options.json && is_all_skipped(*file, *report)) {
    return print(fmt::format(
        "Nothing was applied: --vhost skips all that the file has ({}); leave that option out\n",
        skipped_in(*report)));
  }
  return print_report(*report, options, transfer.dry_run);
}

Result<> export_definitions(const Options& options, const Transfer& transfer) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const bool as_json = options.json || has_json_name(transfer.file);
  auto definitions = api->get(fmt::format("{}?native={}&secrets={}", definitions_path(options),
                                          !as_json, transfer.secrets));
  WAYBILL_TRY(definitions);
  return save(transfer.file, as_json ? indented_json(*definitions) : write_yaml(*definitions),
              transfer.secrets);
}

Result<> history(const Options& options, const Transfer& transfer) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  const bool all = transfer.version == 0;
  auto answer = api->get(all ? "/definitions-history"
                             : fmt::format("/definitions-history/{}", transfer.version));
  WAYBILL_TRY(answer);
  if (options.json) {
    return print(indented_json(*answer));
  }
  Table table;
  table.add({"version", "timestamp", "user", "summary"});
  table.align_right(0);
  for (const json::value& version : all ? items(*answer) : std::span(&std::as_const(*answer), 1)) {
    table.add(version_row(version));
  }
  return print(all ? table.text() : table.text() + '\n' + diff(*answer, false));
}

Result<> rollback(const Options& options, const Transfer& transfer) {
  auto api = Api::open(options);
  WAYBILL_TRY(api);
  auto report = api->post(
      fmt::format("/definitions-history/{}/restore?dry_run={}", transfer.version, transfer.dry_run),
      json::object());
  WAYBILL_TRY(report);
  return print_report(*report, options, transfer.dry_run);
}

}  // namespace waybill::remote
