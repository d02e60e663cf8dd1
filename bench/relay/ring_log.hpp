// The relay's log: a ring written out in advance, so that a sync never changes file metadata.
// It is never read back. This is a yardstick, not a store.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "wire/encoding.hpp"

namespace bench {

class RingLog {
 public:
  explicit RingLog(const char* path) : fd_(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600)) {
    if (fd_ < 0) {
      fail_errno(path);
    }
    unlink(path);
    // Page by page: large writes may leave large page-cache folios, which make small syncs dearer.
    std::string page(4096, 0);
    for (size_t at = 0; at < capacity; at += page.size()) {
      append(page);
    }
    sync();
  }

  void append(Bytes bytes) {
    if (end_ + bytes.size() > capacity) {
      end_ = 0;
    }
    if (pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(end_)) != std::ssize(bytes)) {
      fail_errno("pwrite");
    }
    end_ += bytes.size();
  }

  void sync() const {
    if (fdatasync(fd_) != 0) {
      fail_errno("fdatasync");
    }
  }

 private:
  static constexpr size_t capacity = 256 << 20;

  int fd_;
  size_t end_ = 0;
};

}  // namespace bench
