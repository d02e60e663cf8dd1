// Lists, with RabbitMQ's filters, sorting and pages.
#include "api/view.hpp"

namespace waybill::api {
namespace {

constexpr Duration slice = 2ms;
constexpr size_t most_samples = 50'000;
constexpr int64_t most_page_size = 500;

// Things without the column come first, then numbers, then all else by its text.
using SortKey = std::tuple<int, double, std::string>;

SortKey sort_key(const json::value* value) {
  if (value == nullptr || value->is_null()) {
    return {};
  }
  if (value->is_number()) {
    return {1, value->to_number<double>(), {}};
  }
  return {2, 0, value->is_string() ? std::string(value->get_string()) : serialize_json(*value)};
}

Result<> check_samples(size_t rows, const Selection& selection) {
  const size_t samples =
      selection.rates.age / selection.rates.step + selection.lengths.age / selection.lengths.step;
  if (samples * rows > most_samples) {
    return fail(Errc::malformed,
                "that is over {} samples of each figure; ask for a smaller page or fewer samples",
                most_samples);
  }
  return {};
}

// Which of the rows that pass the filter are wanted.
struct Paging {
  static Result<Paging> of(const Call& call) {
    const auto reversed = call.query_flag("sort_reverse");
    const auto page = call.query_number("page", 0, 1, INT32_MAX);
    const auto size = call.query_number("page_size", 100, 1, most_page_size);
    WAYBILL_TRY(reversed);
    WAYBILL_TRY(page);
    WAYBILL_TRY(size);
    return Paging{*reversed, !call.query("sort").value_or("").empty(), static_cast<size_t>(*page),
                  static_cast<size_t>(*size)};
  }

  // Rows that tie keep their own order, which is by name, whichever way the column goes.
  void sort(auto& rows) const {
    std::ranges::sort(rows, [&](const auto& one, const auto& other) {
      const bool turns = reversed && (!has_column || std::get<0>(one) != std::get<0>(other));
      return turns ? other < one : one < other;
    });
  }
  size_t begin() const { return page > 0 ? (page - 1) * size : 0; }
  size_t end(size_t passed) const { return page > 0 ? std::min(passed, page * size) : passed; }

  // What comes before the first row.
  Result<std::string> opening(size_t passed, size_t total, const Selection& selection) const {
    const size_t pages = (passed + size - 1) / size;
    if (page > std::max<size_t>(pages, 1)) {
      return fail(Errc::malformed, "the parameter 'page' is {}, but there are {} pages", page,
                  pages);
    }
    const size_t count = end(passed) - begin();
    WAYBILL_TRY(check_samples(count, selection));
    if (page == 0) {
      return "[";
    }
    return fmt::format(R"({{"filtered_count":{},"item_count":{},"page":{},"page_count":{},)"
                       R"("page_size":{},"total_count":{},"items":[)",
                       passed, count, page, pages, size, total);
  }
  Bytes closing() const { return page > 0 ? "]}" : "]"; }

  bool reversed = false;
  bool has_column;
  size_t page = 0;  // zero: all rows
  size_t size = 0;
};

void append_item(std::string& text, Bytes item) {
  text.append(text.ends_with('[') ? "" : ",").append(item);
}

// An engine's part of a merged list has a line with its counts, and then two for each row up to the
// end of the page: its rank, and its JSON.
class Listing : public std::enable_shared_from_this<Listing> {
 public:
  Listing(CallRef call, std::vector<Row> rows) : call_(std::move(call)), rows_(std::move(rows)) {}

  Result<> start() {
    auto selection = Selection::of(*call_);
    const auto paging = Paging::of(*call_);
    WAYBILL_TRY(selection);
    WAYBILL_TRY(paging);
    WAYBILL_TRY(read_filter());
    selection_ = std::move(*selection);
    sort_by_ = {.columns = {std::string(call_->query("sort").value_or(""))},
                .clock = selection_.clock};
    paging_ = *paging;
    go_on();
    return {};
  }

 private:
  Result<> read_filter() {
    const Bytes name = call_->query("name").value_or("");
    const auto is_expression = call_->query_flag("use_regex");
    WAYBILL_TRY(is_expression);
    const auto pattern =
        Pattern::compile(*is_expression ? std::string(name) : Pattern::quote(name), true);
    if (!pattern) {
      return fail(Errc::malformed, "the parameter 'name' will not do: {}", pattern.error().text);
    }
    filter_ = name.empty() ? std::nullopt : std::optional(*pattern);
    return {};
  }

  // Each row is considered, then the page is chosen, and then each of its rows is written.
  void go_on() {
    const auto until = std::chrono::steady_clock::now() + slice;
    while (!call_->http().is_abandoned()) {
      if (considered_ < rows_.size()) {
        consider(considered_++);
      } else if (text_.empty()) {
        if (const auto chosen = choose_page(); !chosen) {
          call_->refuse(chosen.error());
          return;
        }
      } else if (next_ < end_) {
        write(order_[next_].first, order_[next_].second);
        ++next_;
      } else if (is_part_) {
        call_->http().respond({.body = std::move(text_)});
        return;
      } else {
        call_->respond_with_text(200, std::move(text_.append(paging_.closing())));
        return;
      }
      if (std::chrono::steady_clock::now() > until) {
        call_->server().later([self = shared_from_this()] { self->go_on(); });
        return;
      }
    }
  }

  void consider(size_t number) {
    const auto fits = [&](Bytes name) { return filter_->matches(name); };
    if (filter_ && !fits(rows_[number].name) && std::ranges::none_of(rows_[number].aliases, fits)) {
      return;
    }
    const std::string& column = sort_by_.columns.front();
    View view(sort_by_);
    const bool has_key = !column.empty() && rows_[number].fill(view);
    order_.emplace_back(has_key ? sort_key(find_path(view.take(), column)) : SortKey(), number);
  }

  Result<> choose_page() {
    paging_.sort(order_);
    end_ = paging_.end(order_.size());
    if (is_part_) {
      text_ = fmt::format("[{},{}]\n", order_.size(), rows_.size());
      return check_samples(paging_.page > 0 ? std::min(end_, paging_.size) : end_, selection_);
    }
    auto opening = paging_.opening(order_.size(), rows_.size(), selection_);
    WAYBILL_TRY(opening);
    text_ = std::move(*opening);
    next_ = paging_.begin();
    return {};
  }

  void write(const SortKey& key, size_t number) {
    View view(selection_);
    if (!rows_[number].fill(view)) {
      return;
    }
    const std::string item = serialize_json(view.take());
    if (is_part_) {
      const auto& [kind, figure, text] = key;
      const json::array rank{kind, figure, text, rows_[number].order, number};
      text_.append(serialize_json(rank)).append("\n").append(item).append("\n");
    } else {
      append_item(text_, item);
    }
  }

  CallRef call_;
  std::vector<Row> rows_;
  std::optional<Pattern> filter_;
  Selection selection_;
  Selection sort_by_;
  Paging paging_;
  const bool is_part_ = call_->brief && call_->brief->part == Brief::Part::rows;

  size_t considered_ = 0;
  std::vector<std::pair<SortKey, size_t>> order_;
  size_t next_ = 0;
  size_t end_ = 0;
  std::string text_;
};

}  // namespace

Row row_of(json::object object) {
  const json::value* name = object.if_contains("name");
  return {name != nullptr ? std::string(name->as_string()) : "",
          [object = std::move(object)](View& view) {
            view.set_all(object);
            return true;
          }};
}

Result<> respond_with_list(const CallRef& call, std::vector<Row> rows) {
  return std::make_shared<Listing>(call, std::move(rows))->start();
}

Result<> respond_with_merged(Call& call, std::span<const Bytes> parts) {
  const auto selection = Selection::of(call);
  const auto paging = Paging::of(call);
  WAYBILL_TRY(selection);
  WAYBILL_TRY(paging);
  size_t passed = 0;
  size_t total = 0;
  std::vector<std::tuple<SortKey, std::string, size_t, size_t, Bytes>> rows;
  for (size_t part = 0; part < parts.size(); ++part) {
    Bytes rest = parts[part];
    const auto next_line = [&] {
      const Bytes line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      return line;
    };
    const json::value counts = parse_own_json(next_line());
    passed += counts.at(0).to_number<size_t>();
    total += counts.at(1).to_number<size_t>();
    while (!rest.empty()) {
      const json::value rank = parse_own_json(next_line());
      rows.emplace_back(SortKey(rank.at(0).to_number<int>(), rank.at(1).to_number<double>(),
                                Bytes(rank.at(2).as_string())),
                        Bytes(rank.at(3).as_string()), part, rank.at(4).to_number<size_t>(),
                        next_line());
    }
  }
  auto text = paging->opening(passed, total, *selection);
  WAYBILL_TRY(text);
  paging->sort(rows);
  for (size_t at = paging->begin(); at < paging->end(rows.size()); ++at) {
    append_item(*text, std::get<Bytes>(rows[at]));
  }
  call.respond_with_text(200, std::move(text->append(paging->closing())));
  return {};
}

Result<> respond_with_one(const CallRef& call, const std::function<void(View&)>& fill) {
  const auto selection = Selection::of(*call);
  WAYBILL_TRY(selection);
  View view(*selection);
  fill(view);
  call->respond(200, view.take());
  return {};
}

}  // namespace waybill::api
