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

class Listing : public std::enable_shared_from_this<Listing> {
 public:
  Listing(CallRef call, std::vector<Row> rows) : call_(std::move(call)), rows_(std::move(rows)) {}

  Result<> start() {
    auto selection = Selection::of(*call_);
    const auto reversed = call_->query_flag("sort_reverse");
    const auto page = call_->query_number("page", 0, 1, INT32_MAX);
    const auto page_size = call_->query_number("page_size", 100, 1, most_page_size);
    WAYBILL_TRY(selection);
    WAYBILL_TRY(reversed);
    WAYBILL_TRY(page);
    WAYBILL_TRY(page_size);
    WAYBILL_TRY(read_filter());
    selection_ = std::move(*selection);
    sort_by_ = {.columns = {std::string(call_->query("sort").value_or(""))},
                .clock = selection_.clock};
    reversed_ = *reversed;
    page_ = *page;
    page_size_ = *page_size;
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
        write(rows_[order_[next_++].second]);
      } else {
        call_->respond_with_text(200, std::move(text_.append(page_ > 0 ? "]}" : "]")));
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
    // Rows that tie keep their own order, which is by name, whichever way the column goes.
    std::ranges::sort(order_, [&](const auto& one, const auto& other) {
      const auto order = reversed_ ? other.first <=> one.first : one.first <=> other.first;
      return order != 0 ? order < 0 : one.second < other.second;
    });
    if (reversed_ && sort_by_.columns.front().empty()) {
      std::ranges::reverse(order_);
    }
    end_ = order_.size();
    text_.push_back('[');
    if (page_ > 0) {
      const size_t pages = (order_.size() + page_size_ - 1) / page_size_;
      if (page_ > std::max<size_t>(pages, 1)) {
        return fail(Errc::malformed, "the parameter 'page' is {}, but there are {} pages", page_,
                    pages);
      }
      next_ = (page_ - 1) * page_size_;
      end_ = std::min(end_, next_ + page_size_);
      text_ = fmt::format(R"({{"filtered_count":{},"item_count":{},"page":{},"page_count":{},)"
                          R"("page_size":{},"total_count":{},"items":[)",
                          order_.size(), end_ - next_, page_, pages, page_size_, rows_.size());
    }
    const size_t samples = selection_.rates.age / selection_.rates.step +
                           selection_.lengths.age / selection_.lengths.step;
    if (samples * (end_ - next_) > most_samples) {
      return fail(Errc::malformed,
                  "that is over {} samples of each figure; ask for a smaller page or fewer samples",
                  most_samples);
    }
    return {};
  }

  void write(const Row& row) {
    if (View view(selection_); row.fill(view)) {
      text_.append(text_.ends_with('[') ? "" : ",").append(serialize_json(view.take()));
    }
  }

  CallRef call_;
  std::vector<Row> rows_;
  std::optional<Pattern> filter_;
  Selection selection_;
  Selection sort_by_;
  bool reversed_ = false;
  size_t page_ = 0;  // zero: all rows
  size_t page_size_ = 0;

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

Result<> respond_with_one(const CallRef& call, const std::function<void(View&)>& fill) {
  const auto selection = Selection::of(*call);
  WAYBILL_TRY(selection);
  View view(*selection);
  fill(view);
  call->respond(200, view.take());
  return {};
}

}  // namespace waybill::api
