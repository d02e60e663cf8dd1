#include "trace/log_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <fstream>
#include <thread>
#include <utility>

#include "base/clock.hpp"

namespace waybill::trace {
namespace {

namespace fs = std::filesystem;

// A stop, a reopening and the settings file all wait for the call that is under way.
constexpr Duration time_slice = 50ms;
constexpr size_t file_chunk_size = mib;
// A log shipper can be given the group.
constexpr mode_t file_mode = 0640;

// The lines that end within `size` bytes.
Bytes whole_lines(Bytes lines, size_t size) {
  return lines.substr(0, lines.substr(0, size).rfind('\n') + 1);
}

bool ends_inside_line(const fs::path& path) {
  std::ifstream input(path, std::ios::binary);
  char last = '\n';
  input.seekg(-1, std::ios::end).get(last);
  return last != '\n';
}

bool is_standard_error(const struct stat& status) {
  struct stat other{};
  return ::fstat(STDERR_FILENO, &other) == 0 && other.st_dev == status.st_dev &&
         other.st_ino == status.st_ino;
}

}  // namespace

LogFile::~LogFile() {
  const std::scoped_lock lock(options_.turns->mutex);
  if (options_.turns->inside_line == this) {
    options_.turns->inside_line = nullptr;
  }
}

void LogFile::close() {
  const std::scoped_lock lock(options_.turns->mutex);
  ++options_.turns->moves;
}

int LogFile::number() const {
  return file_ ? file_->number() : STDOUT_FILENO;
}

std::unexpected<Error> LogFile::failure() const {
  return storage::system_failure("write to", options_.path);
}

Result<> LogFile::open() {
  // Without O_NONBLOCK, a named pipe would wait here for its reader.
  auto file = storage::Descriptor::open(
      options_.path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY, file_mode);
  WAYBILL_TRY(file);
  file_.emplace(std::move(*file));
  // A link may lead anywhere, as /dev/stdout does, so what is behind one is not ours to change.
  std::error_code unknown;
  const fs::file_status status = fs::symlink_status(options_.path, unknown);
  rotates_ = fs::is_regular_file(status);
  if (rotates_) {
    fs::permissions(options_.path, fs::perms::others_all, fs::perm_options::remove, unknown);
  }
  if (fs::is_regular_file(options_.path, unknown)) {
    is_torn_ = ends_inside_line(options_.path);
  }
  return {};
}

// Others may have emptied or deleted the file since the last write.
Result<> LogFile::prepare() {
  struct stat status{};
  const bool has_moved = std::exchange(moves_, options_.turns->moves) != options_.turns->moves;
  if (has_moved || (file_ && ::fstat(number(), &status) == 0 && status.st_nlink == 0)) {
    file_.reset();
  }
  if (!file_ && !options_.is_stdout()) {
    WAYBILL_TRY(open());
  }
  if (::fstat(number(), &status) != 0) {
    return failure();
  }
  is_regular_ = S_ISREG(status.st_mode);
  shares_pipe_ = S_ISFIFO(status.st_mode) && is_standard_error(status);
  size_ = status.st_size;
  return {};
}

Result<> LogFile::rotate() {
  const auto path_of = [&](size_t age) {
    return age == 0 ? options_.path.string() : fmt::format("{}.{}", options_.path.string(), age);
  };
  if (options_.files == 1 && ::unlink(options_.path.c_str()) != 0 && errno != ENOENT) {
    return storage::system_failure("remove", options_.path);
  }
  // Only those before the first gap move, so a rotation that fails again and again loses none.
  size_t age = 1;
  for (std::error_code unknown; age + 1 < options_.files && fs::exists(path_of(age), unknown);) {
    ++age;
  }
  for (; age > 0; --age) {
    if (std::rename(path_of(age - 1).c_str(), path_of(age).c_str()) != 0 && errno != ENOENT) {
      return storage::system_failure("rename", path_of(age - 1));
    }
  }
  ++options_.turns->moves;
  return prepare();
}

LogFile::Outcome LogFile::write(Bytes lines) {
  LogOptions::Turns& turns = *options_.turns;
  std::unique_lock lock(turns.mutex);
  if (turns.inside_line != nullptr && turns.inside_line != this) {
    lock.unlock();
    std::this_thread::sleep_for(1ms);
    return {};
  }
  Outcome outcome = write_in_turn(lines);
  if (outcome.error || outcome.written > 0) {
    turns.inside_line = !outcome.error && lines[outcome.written - 1] != '\n' ? this : nullptr;
  }
  return outcome;
}

LogFile::Outcome LogFile::write_in_turn(Bytes lines) {
  if (auto prepared = prepare(); !prepared) {
    return {0, std::move(prepared.error().text)};
  }
  const auto deadline = std::chrono::steady_clock::now() + time_slice;
  const auto write_some = [&](Bytes bytes) {
    return is_regular_ ? write_to_file(bytes) : write_to_stream(bytes);
  };
  size_t written = 0;
  Result<size_t> step = 0;
  // A file is never left inside a line. It takes part of one only just before it fails.
  const auto may_pause = [&] {
    return std::chrono::steady_clock::now() >= deadline &&
           (!is_regular_ || written == 0 || lines[written - 1] == '\n');
  };
  while (step && written < lines.size() && !may_pause()) {
    if (is_torn_) {
      step = write_some("\n");
      is_torn_ = step.value_or(0) == 0;
    } else {
      step = write_some(lines.substr(written));
      written += step.value_or(0);
    }
  }
  if (step) {
    return {written};
  }
  const size_t kept = whole_lines(lines, written).size();
  take_back(written - kept);
  file_.reset();
  return {kept, std::move(step.error().text)};
}

void LogFile::take_back(size_t size) {
  if (size > 0) {
    is_torn_ = !file_ || !rotates_ || ::ftruncate(number(), static_cast<off_t>(size_ - size)) != 0;
  }
}

Result<size_t> LogFile::write_to_file(Bytes lines) {
  const size_t first_size = lines.find('\n') + 1;
  if (rotates_ && size_ > 0 && size_ + first_size > options_.max_size) {
    WAYBILL_TRY(rotate());
  }
  const uint64_t room =
      rotates_ ? options_.max_size - std::min(size_, options_.max_size) : SIZE_MAX;
  const Bytes chunk = whole_lines(lines, std::max(std::min(room, file_chunk_size), first_size));
  const ssize_t count = ::write(number(), chunk.data(), chunk.size());
  if (count < 0) {
    return failure();
  }
  size_ += count;
  return count;
}

// A pipe that has room takes this much whole and without blocking. O_NONBLOCK cannot be set on
// standard output, which other processes share.
Result<size_t> LogFile::write_to_stream(Bytes lines) {
  if (!stream_has_room()) {
    return 0;
  }
  Bytes chunk = whole_lines(lines, PIPE_BUF);
  chunk = chunk.empty() ? lines.substr(0, PIPE_BUF) : chunk;
  const ssize_t count = ::write(number(), chunk.data(), chunk.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR) {
    return failure();
  }
  return std::max<ssize_t>(count, 0);
}

bool LogFile::stream_has_room() const {
  pollfd stream{.fd = number(), .events = POLLOUT};
  if (::poll(&stream, 1, time_slice.count()) <= 0) {
    return false;
  }
  // The engine's thread would block on reporting a pipe that these lines have filled.
  if (int unread = 0; shares_pipe_ && ::ioctl(number(), FIONREAD, &unread) == 0 &&
                      unread > ::fcntl(number(), F_GETPIPE_SZ) / 4) {
    std::this_thread::sleep_for(100us);
    return false;
  }
  return true;
}

}  // namespace waybill::trace
