#include "files/transfer.hpp"

#include <fmt/chrono.h>

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace waybill::files {
namespace {

constexpr size_t most_waiting = 256 * kib;

// What a task shares with the function that it has given to a connection.
struct Line {
  explicit Line(Clock& clock) : signal(clock) {}

  Signal signal;
  bool is_dropped = false;
};

// For that function to hold: a connection that ends only destroys it.
std::shared_ptr<void> tether(const std::shared_ptr<Line>& line) {
  return {nullptr, [line](void* /*nothing*/) {
            line->is_dropped = true;
            line->signal.raise_after(1ms);
          }};
}

bool names_tag(Bytes list, Bytes quoted_tag) {
  return list == "*" || list.contains(quoted_tag);
}

// Nothing if the range cannot be met.
std::optional<std::pair<uint64_t, uint64_t>> read_range(Bytes range, uint64_t size) {
  const size_t dash = range.find('-');
  if (dash == Bytes::npos || size == 0) {
    return std::nullopt;
  }
  const Bytes end = range.substr(dash + 1);
  const auto first = parse_number<uint64_t>(range.substr(0, dash));
  const auto last = end.empty() ? size - 1 : parse_number<uint64_t>(end);
  if (dash == 0 && !end.empty() && last > 0U) {
    return std::pair(size - std::min(*last, size), size - 1);
  }
  if (!first || !last || *first >= size || *last < *first) {
    return std::nullopt;
  }
  return std::pair(*first, std::min(*last, size - 1));
}

Task<> write_portion(Depot& depot, net::HttpCall& http, const Portion& portion,
                     const storage::Descriptor& content) {
  if (!portion.size) {
    http.respond(portion.head);
    co_return {};
  }
  Outflow out(depot.clock(), http, portion.head, *portion.size);
  const uint64_t end = portion.start + *portion.size;
  for (uint64_t at = portion.start; at < end;) {
    const auto is_open = co_await out.wait_for_room();
    if (!*is_open) {
      break;
    }
    const auto piece = co_await depot.on_disk(
        [&](Folder& /*folder*/) { return read_piece(content, at, end - at); });
    if (!piece) {
      http.abort();
      co_return std::unexpected(piece.error());
    }
    at += piece->size();
    http.write(*piece);
  }
  co_return {};
}

}  // namespace

struct Inflow::Pipe : Line {
  using Line::Line;

  std::string waiting;
  bool has_last = false;
  bool is_paused = false;
};

Inflow::Inflow(Depot& depot, bus::HttpCallRef http, std::optional<uint64_t> limit)
    : depot_(depot), http_(std::move(http)), limit_(limit.value_or(UINT64_MAX)) {}

Result<> Inflow::check_size() const {
  if (std::max(taken_, declared_size()) > limit_) {
    return fail(ErrorCode::too_large, "the bucket takes files of up to {}", format_size(limit_));
  }
  return {};
}

bool Inflow::is_over() const {
  return pipe_ && pipe_->has_last && pipe_->waiting.empty();
}

void Inflow::open() {
  pipe_ = std::make_shared<Pipe>(depot_.clock());
  http_->stream_body([pipe = pipe_, held = tether(pipe_)](Bytes piece, bool is_last) {
    pipe->waiting += piece;
    pipe->has_last = is_last;
    pipe->signal.raise();
    pipe->is_paused = pipe->waiting.size() >= most_waiting;
    return !pipe->is_paused;
  });
}

Task<Draft> Inflow::take(uint64_t most, bool is_to_stay, const std::function<void(Bytes)>& see) {
  const uint64_t expected = std::min(most, declared_size() - std::min(taken_, declared_size()));
  auto draft =
      co_await depot_.on_disk([&](Folder& folder) { return folder.begin(expected, is_to_stay); });
  WAYBILL_CO_TRY(draft);
  if (!pipe_) {
    open();
  }
  const Result<> filled = co_await fill(*draft, most, see);
  if (!filled) {
    co_await depot_.on_disk([&](Folder& folder) { return folder.discard(std::move(*draft)); });
    co_return std::unexpected(filled.error());
  }
  co_return std::move(draft);
}

Task<> Inflow::fill(Draft& draft, uint64_t most, const std::function<void(Bytes)>& see) {
  Pipe& pipe = *pipe_;
  while (draft.size < most && !is_over()) {
    if (pipe.is_dropped && !pipe.has_last) {
      co_return fail(ErrorCode::malformed_request, "the body broke off");
    }
    if (pipe.waiting.empty()) {
      co_await pipe.signal.wait();
      continue;
    }
    std::string piece = std::exchange(pipe.waiting, {});
    if (const uint64_t room = most - draft.size; piece.size() > room) {
      pipe.waiting = piece.substr(room);
      piece.resize(room);
    }
    taken_ += piece.size();
    WAYBILL_CO_TRY(check_size());
    if (std::exchange(pipe.is_paused, false)) {
      http_->resume_body();
    }
    WAYBILL_CO_TRY(co_await depot_.on_disk([&](Folder& folder) {
      see(piece);
      return folder.append(draft, piece);
    }));
  }
  co_return {};
}

struct Outflow::Tap : Line {
  using Line::Line;

  bool has_room = false;
};

Outflow::Outflow(Clock& clock, net::HttpCall& http, const net::HttpResponse& head, uint64_t size)
    : tap_(std::make_shared<Tap>(clock)) {
  http.respond_in_pieces(head, size, [tap = tap_, held = tether(tap_)] {
    tap->has_room = true;
    tap->signal.raise();
  });
}

Task<bool> Outflow::wait_for_room() {
  if (!tap_->has_room && !tap_->is_dropped) {
    co_await tap_->signal.wait();
  }
  tap_->has_room = false;
  co_return !tap_->is_dropped;
}

std::string disposition_of(const File& file) {
  return "attachment; filename*=UTF-8''" +
         net::percent_encoded(Bytes(file.key).substr(file.key.rfind('/') + 1));
}

Portion portion_for(const net::HttpRequest& request, const File& file) {
  const std::string tag = fmt::format("\"{}\"", file.tag);
  Portion portion{{.content_type = content_type_from(file.type)}};
  net::HttpResponse& head = portion.head;
  // An uploaded page must not run with the rights of whoever opens it.
  head.headers = {{"ETag", tag},
                  {"Last-Modified", fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT",
                                                fmt::gmtime(file.stored.time_since_epoch() / 1s))},
                  {"Accept-Ranges", "bytes"},
                  {"Cache-Control", "private, no-cache"},
                  {"Content-Disposition", disposition_of(file)},
                  {"Content-Security-Policy", "sandbox; default-src 'none'"}};
  if (!names_tag(request.header("If-Match").value_or("*"), tag)) {
    head.status = 412;
    return portion;
  }
  if (names_tag(request.header("If-None-Match").value_or(""), tag)) {
    head.status = 304;
    return portion;
  }
  // Several ranges get the whole file. So does a date in If-Range: a second is too coarse.
  constexpr Bytes unit = "bytes=";
  const Bytes range = request.header("Range").value_or("");
  if (!range.starts_with(unit) || range.contains(',') ||
      request.header("If-Range").value_or(tag) != tag) {
    portion.size = file.size;
  } else if (const auto ends = read_range(range.substr(unit.size()), file.size)) {
    head.status = 206;
    head.headers.emplace_back("Content-Range",
                              fmt::format("bytes {}-{}/{}", ends->first, ends->second, file.size));
    portion.start = ends->first;
    portion.size = ends->second - ends->first + 1;
  } else {
    head.status = 416;
    head.headers.emplace_back("Content-Range", fmt::format("bytes */{}", file.size));
  }
  return portion;
}

Task<> send_portion(Depot& depot, net::HttpCall& http, const Portion& portion,
                    storage::Descriptor& content) {
  const Result<> sent = co_await write_portion(depot, http, portion, content);
  // Closing a large file that has been deleted takes a while.
  co_await depot.on_disk([&](Folder& /*folder*/) {
    const storage::Descriptor closing = std::move(content);
    return Result<>();
  });
  co_return sent;
}

}  // namespace waybill::files
