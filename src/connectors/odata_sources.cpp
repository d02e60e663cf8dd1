// The three ways to learn what has changed in a base: an exchange plan, a field that grows, and a
// comparison of every object's DataVersion.
#include <deque>
#include <set>
#include <unordered_map>

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "connectors/odata_service.hpp"
#include "connectors/xml_document.hpp"
#include "storage/format.hpp"

namespace waybill::connectors {
namespace {

using transform::Node;
using Answer = ODataService::Answer;

// 1C marks what it hands out with the message's number, and forgets what has that number or a lower
// one when that is confirmed. An object that changes in between loses its mark, and comes again.
class Plan final : public ODataSource {
 public:
  Plan(const Site& site, Inlet& inlet)
      : ODataSource(site, inlet),
        node_(fmt::format("ExchangePlan_{}({})", text_at(settings_, "plan"),
                          odata_guid(text_at(settings_, "node")))) {}

  void poll() override {
    if (is_stored_) {
      confirm();
    } else {
      call({.path = node_}, [this](const Answer& answer) { hear_of_node(answer.json); });
    }
  }

 private:
  ODataService::Request operation(Bytes name) const {
    return {.method = "POST",
            .path = std::string(name),
            .query = {{"DataExchangePoint", fmt::format("'{}/{}'", service_.root(), node_)},
                      {"MessageNo", std::to_string(number_)}}};
  }

  // A message that was selected and not confirmed is selected again under its number, so that its
  // objects get the same ids.
  void hear_of_node(const Node* node) {
    if (node == nullptr || text_in(*node, "ThisNode") == "true") {
      inlet_.failed("'node' must be the bus's node of the plan, and not the base's own");
      return;
    }
    const auto number = [](Bytes text) { return parse_number<uint64_t>(text).value_or(0); };
    number_ = std::max({number(inlet_.cursor()) + 1, number(text_in(*node, "ReceivedNo")) + 1,
                        number(text_in(*node, "SentNo"))});
    ODataService::Request request = operation("SelectChanges");
    request.wants_atom = settings_.at("format") == "atom";
    call(request, [this](const Answer& answer) {
      auto items = answer.json != nullptr ? read_json(*answer.json) : read_atom(answer.text);
      if (!items) {
        inlet_.failed("the changes cannot be read: " + items.error().text);
      } else if (items->empty()) {
        rest();
      } else {
        store(std::move(*items), [this] { confirm(); });
      }
    });
  }

  void confirm() {
    is_stored_ = true;
    service_.call(operation("NotifyChangesReceived"), [this](const Answer& answer) {
      is_stored_ = answer.fault && answer.fault->is != bus::Verdict::Is::refused;
      if (answer.fault) {
        inlet_.failed("the changes were not confirmed: " + answer.fault->failure.words);
      } else {
        inlet_.set_cursor(std::to_string(number_));
        rest();
      }
    });
  }

  std::string epoch() const { return fmt::format("{} {}", node_, number_); }

  Result<std::vector<Item>> read_json(const Node& answer) const {
    const Node* rows = answer.find("value");
    if (rows == nullptr || !rows->is_list()) {
      return fail(Errc::malformed, "they are not a list");
    }
    std::vector<Item> items;
    for (const Node& row : *rows) {
      items.push_back(item_of(text_in(row, "odata.type"), row, epoch()));
    }
    return items;
  }

  Result<std::vector<Item>> read_atom(Bytes text) const {
    const XmlDocument feed(text);
    if (local_name(feed.root()) != "feed") {
      return feed.root() == nullptr ? std::unexpected(feed.error())
                                    : fail(Errc::malformed, "they are not a feed");
    }
    std::vector<Item> items;
    for (xmlNode* entry : find_elements(feed.root(), "*")) {
      const bool is_deleted = local_name(entry) == "deleted-entry";
      if (!is_deleted && local_name(entry) != "entry") {
        continue;
      }
      // The rest of an entry has the time of the call, which would change the id.
      xmlNode* properties = find_element(entry, "content/properties");
      auto body = standing_alone(properties != nullptr ? properties : entry);
      WAYBILL_TRY(body);
      items.push_back(is_deleted ? deletion_of(find_text(entry, "@ref"), std::move(*body))
                                 : item_of(find_text(entry, "category/@term"), key_in(properties),
                                           std::move(*body), epoch()));
      items.back().guessed_type = "application/xml; charset=utf-8";
    }
    return items;
  }

  static std::string key_in(xmlNode* properties) {
    return find_text(properties, "Ref_Key") + find_text(properties, "Recorder_Key") +
           find_text(properties, "Recorder");
  }

  // Its address ends as in "/Catalog_Goods(guid'...')".
  Item deletion_of(Bytes address, std::string body) const {
    const size_t open = std::min(address.rfind('('), address.size());
    const size_t start = address.rfind('/', open) + 1;
    const Bytes key = address.substr(std::min(open + Bytes("(guid'").size(), address.size()), 36);
    Item item = item_of(bus::from_header_value(address.substr(start, open - start)),
                        is_guid(key) ? key : "", std::move(body), epoch());
    item.fields["data-action"] = "delete";
    return item;
  }

  const std::string node_;
  uint64_t number_ = 0;
  bool is_stored_ = false;  // and not confirmed yet
};

class Poll : public ODataSource {
 public:
  Poll(const Site& site, Inlet& inlet)
      : ODataSource(site, inlet),
        entity_(text_at(settings_, "entity")),
        field_(text_at(settings_, "by")),
        page_size_(settings_.at("page_size").to_number<size_t>()),
        scope_(fmt::format("{} {}\n", entity_, field_)) {}

 protected:
  // With the definition's own filter.
  ODataService::Query where(const std::string& condition) const {
    const Bytes own = text_at(settings_, "filter");
    if (own.empty() && condition.empty()) {
      return {};
    }
    return {{"$filter", own.empty() || condition.empty()
                            ? fmt::format("{}{}", own, condition)
                            : fmt::format("({}) and ({})", own, condition)}};
  }

  // A place in another set, or by another field, is no place in this one.
  std::string load() const {
    const std::string cursor = inlet_.cursor();
    return cursor.starts_with(scope_) ? cursor.substr(scope_.size()) : "";
  }
  void save(Bytes place) { inlet_.set_cursor(fmt::format("{}{}", scope_, place)); }

  const std::string entity_;
  const std::string field_;
  const size_t page_size_;

 private:
  const std::string scope_;
};

// 1C cannot compare references, and $skip passes a row when an earlier one changes. So each page
// starts at the last value again, and rows that fill a page with one value are asked for at once.
class GrowingField final : public Poll {
 public:
  GrowingField(const Site& site, Inlet& inlet) : Poll(site, inlet) {
    const std::string place = load();
    ByteReader reader(place);
    saved_sum_ = reader.read<uint64_t>();
    last_ = reader.rest();
  }

  void poll() override {
    const Bytes comparison = std::exchange(next_comparison_, "ge");
    auto query = where(last_.empty() ? "" : fmt::format("{} {} {}", field_, comparison, last_));
    if (comparison != "eq") {
      query.insert(query.end(), {{"$orderby", field_}, {"$top", std::to_string(page_size_)}});
    }
    get_rows(std::move(query), [this, comparison](const Node& rows) { take(rows, comparison); });
  }

 private:
  struct Row {
    std::string value;  // as a literal
    Item item;
    uint64_t sum;
  };

  void take(const Node& rows, Bytes comparison) {
    std::vector<Row> page;
    uint64_t sum_at_last = 0;
    for (const Node& row : rows) {
      const Node* value = row.is_object() ? row.find(field_) : nullptr;
      if (value == nullptr || !value->is_scalar() || value->is_null()) {
        inlet_.failed(fmt::format("a row of {} has no '{}'", entity_, field_));
        return;
      }
      Item item = item_of(entity_, row);
      const uint64_t sum = storage::checksum(item.body);
      page.push_back({odata_literal(*value), std::move(item), sum});
      sum_at_last += page.back().value == last_ ? sum : 0;
    }
    if (page.empty()) {
      rest();
      return;
    }
    const bool is_full = comparison != "eq" && page.size() >= page_size_;
    if (is_full && page.front().value == page.back().value) {
      if (page.back().value != last_) {
        last_ = page.back().value;
        sent_.clear();
      }
      go_on("eq");
      return;
    }
    send(std::move(page), sum_at_last == saved_sum_,
         comparison == "eq" ? "gt"
         : is_full          ? "ge"
                            : "");
  }

  // After a restart, the sum alone says that the rows at the last value have been sent.
  void send(std::vector<Row> page, bool knows_all_at_last, Bytes next) {
    std::vector<Item> items;
    std::set<uint64_t> at_end;
    uint64_t sum_at_end = 0;
    for (Row& row : page) {
      if (row.value != last_ || (!knows_all_at_last && !sent_.contains(row.sum))) {
        items.push_back(std::move(row.item));
      }
      if (row.value == page.back().value) {
        at_end.insert(row.sum);
        sum_at_end += row.sum;
      }
    }
    store(std::move(items), [this, next, sum_at_end, at_end = std::move(at_end),
                             end = std::move(page.back().value)] {
      last_ = end;
      sent_ = at_end;
      saved_sum_ = sum_at_end;
      save(std::string(reinterpret_cast<const char*>(&saved_sum_), sizeof saved_sum_) + last_);
      next.empty() ? rest() : go_on(next);
    });
  }

  void go_on(Bytes comparison) {
    next_comparison_ = comparison;
    inlet_.poll_in(0ms);
  }

  std::string last_;
  // Of the rows that have that value: their checksums, and the sum of those.
  std::set<uint64_t> sent_;
  uint64_t saved_sum_ = 0;
  Bytes next_comparison_ = "ge";
};

// A DataVersion has no order, so each sweep lists them all. One that passes a row, because the
// pages have shifted, leaves it to the next.
class Versions final : public Poll {
 public:
  Versions(const Site& site, Inlet& inlet) : Poll(site, inlet) {
    const std::string saved = load();
    for (ByteReader reader(saved); !reader.at_end();) {
      const auto key = reader.read<uint64_t>();
      known_[key] = {reader.read<uint64_t>()};
    }
  }

  void poll() override {
    if (!changed_.empty()) {
      fetch();
    } else if (is_listed_) {
      end_sweep();
    } else {
      list();
    }
  }

 private:
  // IIS takes 2,048 bytes of query.
  static constexpr size_t most_keys_in_filter = 20;
  static constexpr uint32_t sweeps_to_forget = 3;

  struct Known {
    uint64_t version = 0;
    uint32_t sweep = 0;  // that last saw it
  };

  void list() {
    auto query = where("");
    query.insert(query.end(), {{"$select", "Ref_Key,DataVersion"},
                               {"$orderby", "Ref_Key"},
                               {"$top", std::to_string(page_size_)},
                               {"$skip", std::to_string(listed_)}});
    get_rows(std::move(query), [this](const Node& rows) {
      for (const Node& row : rows) {
        const Bytes key = text_in(row, "Ref_Key");
        if (!is_guid(key)) {
          inlet_.failed(fmt::format("a row of {} has no 'Ref_Key'", entity_));
          return;
        }
        Known& known = known_[storage::checksum(key)];
        known.sweep = sweep_;
        if (known.version != storage::checksum(text_in(row, "DataVersion"))) {
          changed_.emplace_back(key);
        }
      }
      listed_ += rows.size();
      is_listed_ = rows.size() < page_size_;
      inlet_.poll_in(0ms);
    });
  }

  void fetch() {
    std::vector<std::string> tests;
    for (const std::string& key : changed_ | std::views::take(most_keys_in_filter)) {
      tests.push_back("Ref_Key eq " + odata_guid(key));
    }
    get_rows({{"$filter", fmt::format("{}", fmt::join(tests, " or "))}},
             [this, count = tests.size()](const Node& rows) {
               std::vector<Item> items;
               std::map<uint64_t, uint64_t> versions;
               for (const Node& row : rows) {
                 items.push_back(item_of(entity_, row));
                 versions[storage::checksum(text_in(row, "Ref_Key"))] =
                     storage::checksum(text_in(row, "DataVersion"));
               }
               store(std::move(items), [this, count, versions = std::move(versions)] {
                 for (const auto& [key, version] : versions) {
                   known_[key] = {version, sweep_};
                 }
                 changed_.erase(changed_.begin(), changed_.begin() + count);
                 has_news_ = true;
                 inlet_.poll_in(0ms);
               });
             });
  }

  void end_sweep() {
    has_news_ |= std::erase_if(known_, [&](const auto& one) {
                   return sweep_ - one.second.sweep >= sweeps_to_forget;
                 }) > 0;
    if (std::exchange(has_news_, false)) {
      Buffer saved;
      for (const auto& [key, known] : known_) {
        saved.append_value(key);
        saved.append_value(known.version);
      }
      save(saved.view());
    }
    ++sweep_;
    listed_ = 0;
    is_listed_ = false;
    rest();
  }

  std::unordered_map<uint64_t, Known> known_;  // checksums: of a key, and of the version sent
  std::deque<std::string> changed_;
  uint32_t sweep_ = 0;
  size_t listed_ = 0;
  bool is_listed_ = false;
  bool has_news_ = false;
};

}  // namespace

std::unique_ptr<Source> make_odata_source(const Site& site, Inlet& inlet) {
  if (site.settings.contains("plan")) {
    return std::make_unique<Plan>(site, inlet);
  }
  if (site.settings.at("by") == "DataVersion") {
    return std::make_unique<Versions>(site, inlet);
  }
  return std::make_unique<GrowingField>(site, inlet);
}

}  // namespace waybill::connectors
