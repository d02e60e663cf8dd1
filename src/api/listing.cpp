// Lists, with RabbitMQ's filters, sorting and pages.
#include "api/view.hpp"

namespace waybill::api {
namespace {

// About a millisecond's work.
constexpr size_t rows_a_slice = 250;
constexpr size_t keys_a_slice = 2500;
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
    WAYBILL_TRY(selection);
    WAYBILL_TRY(reversed);
    selection_ = std::move(*selection);
    reversed_ = *reversed;
    const size_t total = rows_.size();
    WAYBILL_TRY(filter());
    WAYBILL_TRY(choose_page(total));
    sort_by_ = {.columns = {std::string(call_->query("sort").value_or(""))},
                .clock = selection_.clock};
    go_on();
    return {};
  }

 private:
  Result<> filter() {
    const Bytes name = call_->query("name").value_or("");
    const auto is_expression = call_->query_flag("use_regex");
    WAYBILL_TRY(is_expression);
    if (!name.empty()) {
      const auto pattern =
          Pattern::compile(*is_expression ? std::string(name) : Pattern::quote(name), true);
      if (!pattern) {
        return fail(Errc::malformed, "the parameter 'name' will not do: {}", pattern.error().text);
      }
      std::erase_if(rows_, [&](const Row& row) { return !pattern->matches(row.name); });
    }
    return {};
  }

  Result<> choose_page(size_t total) {
    const auto page = call_->query_number("page", 0, 1, INT32_MAX);
    const auto size = call_->query_number("page_size", 100, 1, most_page_size);
    WAYBILL_TRY(page);
    WAYBILL_TRY(size);
    end_ = rows_.size();
    if (*page == 0) {
      return {};
    }
    const int64_t pages = (std::ssize(rows_) + *size - 1) / *size;
    if (*page > std::max<int64_t>(pages, 1)) {
      return fail(Errc::malformed, "the parameter 'page' is {}, but there are {} pages", *page,
                  pages);
    }
    next_ = (*page - 1) * *size;
    end_ = std::min<size_t>(end_, next_ + *size);
    text_ = fmt::format(R"({{"filtered_count":{},"item_count":{},"page":{},"page_count":{},)"
                        R"("page_size":{},"total_count":{},"items":[)",
                        rows_.size(), end_ - next_, *page, pages, *size, total);
    closing_ = "]}";
    return {};
  }

  void go_on() {
    if (call_->http().is_abandoned()) {
      return;
    }
    if (sort_slice() && write_slice()) {
      call_->respond_with_text(200, std::move(text_.append(closing_)));
    } else {
      call_->server().later([self = shared_from_this()] { self->go_on(); });
    }
  }

  // Each returns whether its work is done.
  bool sort_slice() {
    if (order_.size() == rows_.size()) {
      return true;
    }
    const std::string& column = sort_by_.columns.front();
    const size_t end =
        column.empty() ? rows_.size() : std::min(rows_.size(), order_.size() + keys_a_slice);
    for (size_t number = order_.size(); number < end; ++number) {
      View view(sort_by_);
      const bool has_key = !column.empty() && rows_[number].fill(view);
      order_.emplace_back(has_key ? sort_key(find_path(view.take(), column)) : SortKey(), number);
    }
    if (order_.size() < rows_.size()) {
      return false;
    }
    std::ranges::sort(order_);
    if (reversed_) {
      std::ranges::reverse(order_);
    }
    return true;
  }

  bool write_slice() {
    const bool has_samples = selection_.rates.age > 0s || selection_.lengths.age > 0s;
    for (const size_t end = std::min(end_, next_ + (has_samples ? 5 : rows_a_slice)); next_ < end;
         ++next_) {
      if (View view(selection_); rows_[order_[next_].second].fill(view)) {
        text_.append(text_.ends_with('[') ? "" : ",").append(serialize_json(view.take()));
      }
    }
    return next_ == end_;
  }

  CallRef call_;
  std::vector<Row> rows_;
  Selection selection_;
  Selection sort_by_;
  bool reversed_ = false;
  std::vector<std::pair<SortKey, size_t>> order_;
  size_t next_ = 0;
  size_t end_ = 0;
  std::string text_ = "[";
  Bytes closing_ = "]";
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
