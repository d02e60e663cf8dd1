#include "storage/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace waybill::storage {
namespace {

Result<> synced(int outcome, const std::filesystem::path& path) {
  if (outcome == 0) {
    return {};
  }
  auto failure = system_failure("sync", path);
  failure.error().code = Errc::sync_failed;
  return failure;
}

}  // namespace

std::unexpected<Error> system_failure(std::string_view action, const std::filesystem::path& path) {
  const int cause = errno;
  Errc code = cause == ENOSPC || cause == EDQUOT ? Errc::no_space : Errc::io;
  if (cause == ENOENT) {
    code = Errc::not_found;
  }
  return fail(code, "cannot {} {}: {}", action, path.string(),
              std::generic_category().message(cause));
}

Result<Descriptor> Descriptor::open(const std::filesystem::path& path, int flags, mode_t mode) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) {
    return system_failure("open", path);
  }
  return Descriptor(number, path);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

Result<> Descriptor::write(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(number_, bytes.data(), bytes.size(), offset);
    if (count < 0) {
      return system_failure("write", path_);
    }
    bytes.remove_prefix(count);
    offset += count;
  }
  return {};
}

Result<> Descriptor::sync_data() const {
  return synced(::fdatasync(number_), path_);
}

Result<> Descriptor::sync() const {
  return synced(::fsync(number_), path_);
}

}  // namespace waybill::storage
