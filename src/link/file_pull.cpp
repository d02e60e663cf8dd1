#include "link/file_pull.hpp"

#include <fcntl.h>

#include "definitions/form.hpp"

namespace waybill::link {
namespace {

namespace fs = std::filesystem;
using files::Draft;
using files::Folder;

constexpr size_t pieces_at_once = 4;
constexpr uint64_t least_piece = 4 * kib;
constexpr uint64_t first_window = 64 * kib;
// A message waits behind what has been asked for, so that is about a second of the link's time.
constexpr Duration quick_answer = 700ms;
constexpr Duration slow_answer = 1500ms;
// A content is synced each time that it has grown by this much.
constexpr uint64_t stride = 4 * mib;
constexpr std::chrono::days longest_pause(14);
constexpr Duration sweep_interval = 6h;
constexpr Bytes mark_ending = ".done";

Result<> append(Folder& folder, Draft& draft, Bytes piece) {
  const uint64_t strides = draft.size / stride;
  WAYBILL_TRY(folder.append(draft, piece));
  return draft.size / stride > strides ? draft.descriptor.sync_data() : Result<>();
}

// After a power cut, a file may be longer than what was written of it.
uint64_t synced_part_of(uint64_t size) {
  return size > largest_piece ? (size - largest_piece - 1) / stride * stride : 0;
}

}  // namespace

Result<Piece> Piece::read(const json::value& fields, uint64_t file_size) {
  Form form(fields);
  const Piece piece{static_cast<uint64_t>(form.integer("offset")),
                    static_cast<uint64_t>(form.integer("size"))};
  if (!form.finish(false) || piece.size == 0 || piece.size > largest_piece ||
      piece.offset > file_size || piece.size > file_size - piece.offset) {
    return fail(ErrorCode::malformed_request, "the file has no such piece");
  }
  return piece;
}

Arrivals::Arrivals(files::Depot& depot, const fs::path& data_folder)
    : depot_(depot),
      path_(data_folder / files::folder_name / "arriving"),
      sweep_timer_(depot.clock(),
                   [this] { depot_.tasks().start(sweep(), [](const Result<>& /*result*/) {}); }) {
  if (std::error_code unknown; fs::exists(path_, unknown)) {
    sweep_timer_.start(1s);
  }
}

Result<> Arrivals::prepare() {
  if (is_prepared_) {
    return {};
  }
  WAYBILL_TRY(files::make_folder(path_));
  for_each_file(path_, [](const fs::path& file) {
    std::error_code error;
    const uint64_t size = fs::file_size(file, error);
    if (!error && size > 0) {
      fs::resize_file(file, synced_part_of(size), error);
    }
    if (error) {
      fs::remove(file, error);
    }
  });
  is_prepared_ = true;
  return {};
}

// What the other end has given up, or has forgotten to say that it knows.
Task<> Arrivals::sweep() {
  sweep_timer_.start(sweep_interval);
  co_return co_await depot_.on_disk([&](Folder& /*folder*/) {
    for_each_file(path_, [](const fs::path& file) {
      std::error_code error;
      const auto written = fs::last_write_time(file, error);
      if (!error && written < fs::file_time_type::clock::now() - longest_pause) {
        fs::remove(file, error);
      }
    });
    return Result<>();
  });
}

Result<Draft> Arrivals::open(Folder& folder, const std::string& name, uint64_t size) {
  WAYBILL_TRY(prepare());
  std::error_code absent;
  uint64_t had = fs::file_size(path_ / name, absent);
  had = absent || had > size ? 0 : had;
  WAYBILL_TRY(folder.check_room(size - had));
  auto content =
      storage::Descriptor::open(path_ / name, O_RDWR | O_CREAT | (had == 0 ? O_TRUNC : 0));
  WAYBILL_TRY(content);
  return Draft{name, std::move(*content), false, had};
}

Result<> Arrivals::mark(const std::string& name) {
  WAYBILL_TRY(
      storage::Descriptor::open(path_ / (name + std::string(mark_ending)), O_WRONLY | O_CREAT));
  std::error_code absent;
  fs::remove(path_ / name, absent);
  return files::sync_folder(path_);
}

bool Arrivals::is_marked(const std::string& name) const {
  std::error_code unknown;
  return fs::exists(path_ / (name + std::string(mark_ending)), unknown);
}

void Arrivals::remove(const std::string& name) const {
  std::error_code absent;
  fs::remove(path_ / name, absent);
  fs::remove(path_ / (name + std::string(mark_ending)), absent);
}

Task<> Arrivals::pull(FileLine& line, Draft& draft, uint64_t size, const json::object& source) {
  sweep_timer_.start_within(sweep_interval);
  line.window = line.window == 0 ? first_window : line.window;
  ++line.pulls;
  const Result<> pulled = co_await ask(line, draft, size, source);
  --line.pulls;
  co_return pulled;
}

Task<> Arrivals::ask(FileLine& line, Draft& draft, uint64_t size, const json::object& source) {
  struct Asked {
    std::shared_ptr<FileLine::Call> call;
    uint64_t size;
    Duration at;
  };
  std::deque<Asked> asked;
  for (uint64_t next = draft.size; draft.size < size; asked.pop_front()) {
    while (next < size && asked.size() < pieces_at_once) {
      const uint64_t share = std::max(line.window / pieces_at_once / line.pulls, least_piece);
      const uint64_t piece = std::min(share, size - next);
      json::object fields = source;
      fields["offset"] = std::exchange(next, next + piece);
      fields["size"] = piece;
      asked.push_back({line.begin(verb::read, std::move(fields)), piece, depot_.clock().uptime()});
    }
    const auto said = co_await asked.front().call->answer();
    WAYBILL_CO_TRY(said);
    if (said->bytes.size() != asked.front().size) {
      co_return fail(ErrorCode::unavailable, "a piece of the file has come with the wrong size");
    }
    const Duration taken = depot_.clock().uptime() - asked.front().at;
    if (taken < quick_answer) {
      line.window = std::min(line.window + said->bytes.size(), pieces_at_once * largest_piece);
    } else if (taken > slow_answer) {
      line.window = std::max(line.window * 3 / 4, pieces_at_once * least_piece);
    }
    WAYBILL_CO_TRY(co_await depot_.on_disk(
        [&](Folder& folder) { return append(folder, draft, said->bytes); }));
  }
  co_return {};
}

Result<> move_file(const fs::path& from, const fs::path& to) {
  return ::rename(from.c_str(), to.c_str()) == 0 ? Result<>()
                                                 : storage::system_failure("move", from);
}

void for_each_file(const fs::path& folder, const std::function<void(const fs::path&)>& visit) {
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    visit(at->path());
  }
}

}  // namespace waybill::link
