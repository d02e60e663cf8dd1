#include "link/outlet.hpp"

namespace waybill::link {
namespace {

// Less is packed sooner than it is handed over.
constexpr size_t worth_a_worker = 16 * kib;

}  // namespace

void Outlet::write(Bytes frames, bool remembers) {
  if (on_worker_ == 0 && (workers_ == nullptr || frames.size() < worth_a_worker)) {
    packer_->pack(frames, remembers, stream_.output());
    return;
  }
  waiting_.append(frames);
  remembers_ = remembers;
  if (on_worker_ == 0) {
    pack_waiting();
  }
}

void Outlet::close() {
  is_closing_ = true;
  if (on_worker_ == 0) {
    stream_.close();
  }
}

void Outlet::pack_waiting() {
  on_worker_ = waiting_.size();
  workers_->run(
      Worker::wire,
      [packer = packer_, frames = std::exchange(waiting_, {}), remembers = remembers_] {
        Buffer packed;
        packer->pack(frames.view(), remembers, packed);
        return packed;
      },
      [this, life = std::weak_ptr(life_)](const Buffer& packed) {
        if (life.expired()) {
          return;
        }
        stream_.output().append(packed.view());
        on_worker_ = 0;
        if (!waiting_.empty()) {
          pack_waiting();
        } else if (is_closing_) {
          stream_.close();
        }
      });
}

}  // namespace waybill::link
