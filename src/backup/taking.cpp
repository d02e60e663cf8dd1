#include "backup/taking.hpp"

#include <fmt/chrono.h>

#include "files/transfer.hpp"

namespace waybill::backup {

Task<Description> Taking::run(const Source& source, Delivery deliver) {
  Taking taking(source);
  Result<> outcome = co_await taking.begin();
  if (outcome) {
    outcome = co_await deliver(taking);
  }
  const Result<> ended = co_await taking.end();
  WAYBILL_CO_TRY(outcome);
  WAYBILL_CO_TRY(ended);
  co_return taking.description_;
}

Task<> Taking::begin() {
  auto taken = co_await take_snapshot(source_, thread_);
  WAYBILL_CO_TRY(taken);
  auto planning =
      aside([writer = writer_,
             snapshot = std::make_shared<Snapshot>(std::move(*taken))]() -> Result<Description> {
        auto planned = ArchiveWriter::plan(snapshot->description, std::move(snapshot->sections));
        WAYBILL_TRY(planned);
        return writer->emplace(std::move(*planned)).description();
      });
  const auto planned = co_await planning;
  WAYBILL_CO_TRY(planned);
  description_ = *planned;
  left_ = planned->size;
  co_return {};
}

Task<Bytes> Taking::next(Sink sink) {
  const engine::Context& context = source_.context();
  if (context.stopping) {
    co_return fail(Errc::forced, "the broker is stopping");
  }
  if (source_.local && context.store.is_full() && source_.local->journal.keeps_deleted_files()) {
    co_return fail(Errc::no_space,
                   "the disk is full, and publishers need the space that the backup was keeping");
  }
  auto reading = aside([writer = writer_, sink = std::move(sink)]() -> Result<Bytes> {
    auto piece = writer->value().next();
    WAYBILL_TRY(piece && sink ? sink(*piece) : Result<>());
    return piece;
  });
  const auto piece = co_await reading;
  left_ -= piece ? piece->size() : 0;
  co_return piece;
}

// Closing a deleted file frees its space, which is too slow for the engine's thread.
Task<> Taking::end() {
  auto closing = aside([writer = writer_] {
    writer->reset();
    return Result<>();
  });
  co_await closing;
  files::Depot& depot = source_.depot;
  co_return co_await on_worker(depot.clock(), depot.bus().workers(), Worker::files, [&] {
    depot.thaw();
    return Result<>();
  });
}

Task<> send(Taking& taking, net::HttpCall& http) {
  const std::string name = fmt::format("waybill-{}.backup", stamp_of(taking.description().taken));
  const net::HttpResponse head{
      .content_type = "application/x-waybill-backup",
      .headers = {{"Cache-Control", "no-store"},
                  {"Content-Disposition", fmt::format("attachment; filename=\"{}\"", name)}}};
  files::Outflow out(taking.source().depot.clock(), http, head, taking.left());
  while (taking.left() > 0) {
    // It is read while the one before is on its way.
    const auto piece = co_await taking.next();
    if (!piece) {
      http.abort();
      co_return std::unexpected(piece.error());
    }
    const auto is_open = co_await out.wait_for_room();
    if (!*is_open) {
      co_return fail(Errc::io, "the client has gone");
    }
    http.write(*piece);
  }
  co_return {};
}

std::string stamp_of(Time time) {
  return fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(time.time_since_epoch() / 1s));
}

}  // namespace waybill::backup
