// One backup under way, from its snapshot to its last byte. All its reading is done on a thread of
// its own. The engine's thread only.
#pragma once

#include "backup/source.hpp"

namespace waybill::backup {

class Taking {
 public:
  // It must own or share all that it touches: see on_side().
  using Sink = std::function<Result<>(Bytes)>;
  using Delivery = std::function<Task<>(Taking&)>;

  // Takes a snapshot, has `deliver` read it, and then lets go of all that was kept for it.
  static Task<Description> run(const Source& source, Delivery deliver);

  const Source& source() const { return source_; }
  const Description& description() const { return description_; }
  uint64_t left() const { return left_; }

  // The next megabyte or so, valid until the next call. A sink gets it first, on that thread.
  Task<Bytes> next(Sink sink = {});

  // For blocking calls of a delivery's own.
  template <typename Work>
  auto aside(Work work) {
    return on_side(source_.depot.clock(), thread_, std::move(work));
  }

 private:
  explicit Taking(const Source& source)
      : source_(source), thread_(source.depot.bus().loop(), "backup") {}

  Task<> begin();
  Task<> end();

  const Source& source_;
  net::SideThread thread_;
  const std::shared_ptr<std::optional<ArchiveWriter>> writer_ =
      std::make_shared<std::optional<ArchiveWriter>>();  // that thread's
  Description description_;
  uint64_t left_ = 0;
};

// Answers the call with it. It fails only once the head is out, and has then cut the connection.
Task<> send(Taking& taking, net::HttpCall& http);

// "20270102T030000Z", which sorts as the times do.
std::string stamp_of(Time time);

}  // namespace waybill::backup
