#include "remote/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/random.hpp"
#include "remote/terminal.hpp"

namespace waybill::remote {
namespace {

namespace fs = std::filesystem;

constexpr mode_t owner_only = 0600;
constexpr size_t flushed_at_once = size_t{4} << 20;

std::unexpected<Error> cannot(Errc code, std::string_view verb, std::string_view name) {
  return fail(code, "cannot {} {}: {}", verb, name, std::generic_category().message(errno));
}

}  // namespace

Input::Input(std::FILE* file, std::string name)
    : file_(file, [](std::FILE* open) { return open == stdin ? 0 : std::fclose(open); }),
      name_(std::move(name)) {}

Result<Input> Input::open(const std::string& file) {
  if (file == "-") {
    return Input(stdin, "standard input");
  }
  std::FILE* opened = std::fopen(file.c_str(), "rb");
  if (opened == nullptr) {
    return cannot(Errc::malformed, "read", file);
  }
  return Input(opened, file);
}

Result<> Input::check(size_t size, size_t max_size) const {
  if (std::ferror(file_.get()) != 0) {
    return cannot(Errc::malformed, "read", name_);
  }
  if (size > max_size) {
    return fail(Errc::malformed, "{} is too large: the limit is {} MiB", name_, max_size >> 20);
  }
  return {};
}

Result<std::string> Input::read_all(size_t max_size) {
  std::string bytes;
  std::array<char, 65536> block{};
  while (std::feof(file_.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file_.get()));
    WAYBILL_TRY(check(bytes.size(), max_size));
  }
  return bytes;
}

Result<std::optional<std::string>> Input::read_line(size_t max_size) {
  std::string line;
  int byte = 0;
  while (line.size() <= max_size && (byte = getc_unlocked(file_.get())) != EOF && byte != '\n') {
    line += static_cast<char>(byte);
  }
  WAYBILL_TRY(check(line.size(), max_size));
  if (byte == EOF && line.empty()) {
    return std::nullopt;
  }
  if (byte == '\n' && line.ends_with('\r')) {
    line.pop_back();
  }
  return line;
}

Output::~Output() {
  if (descriptor_ >= 0 && file_ != "-") {
    close(descriptor_);
  }
  if (!draft_.empty()) {
    unlink(draft_.c_str());
  }
}

Result<> Output::open() {
  if (file_ == "-") {
    descriptor_ = STDOUT_FILENO;
  } else {
    WAYBILL_TRY(open_file());
  }
  struct stat status{};
  if (secret_ && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) &&
      fchmod(descriptor_, owner_only) != 0) {
    return cannot(Errc::io, "protect", name());
  }
  return {};
}

Result<> Output::open_file() {
  struct stat old{};
  const bool exists = stat(file_.c_str(), &old) == 0;
  const bool replace = !exists || S_ISREG(old.st_mode);
  target_ = exists && replace ? fs::canonical(file_).string() : file_;
  const std::string draft = replace ? target_ + "." + random_token() : file_;
  const mode_t mode = secret_ ? owner_only : (exists ? old.st_mode & 0777 : 0666);
  descriptor_ = ::open(draft.c_str(), O_WRONLY | (replace ? O_CREAT | O_EXCL : 0), mode);
  if (descriptor_ < 0) {
    return cannot(Errc::io, "write to", file_);
  }
  draft_ = replace ? draft : "";
  return {};
}

Result<> Output::write(std::string_view bytes) {
  // So that the last sync has little left to do. It reports any failure of this.
  if (unflushed_ += bytes.size(); unflushed_ >= flushed_at_once && !draft_.empty()) {
    sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    unflushed_ = 0;
  }
  return write_all(descriptor_, bytes, name());
}

Result<> Output::finish() {
  if (!draft_.empty() &&
      (fsync(descriptor_) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0)) {
    return cannot(Errc::io, "write to", file_);
  }
  // Its name too must outlive a power cut, where the folder can be opened at all.
  const fs::path folder = fs::absolute(draft_.empty() ? "." : target_).parent_path();
  if (const int opened = draft_.empty() ? -1 : ::open(folder.c_str(), O_RDONLY); opened >= 0) {
    fsync(opened);
    close(opened);
  }
  draft_.clear();
  return {};
}

Result<> save(const std::string& file, std::string_view bytes, bool secret) {
  Output output(file, secret);
  WAYBILL_TRY(output.open());
  WAYBILL_TRY(output.write(bytes));
  return output.finish();
}

}  // namespace waybill::remote
