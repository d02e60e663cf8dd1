#include "storage/environment.hpp"

#include "base/log.hpp"

namespace waybill::storage {

void remove_later(const Environment& environment, std::string name) {
  environment.workers.run(
      Worker::upkeep,
      [&disk = environment.disk, name = std::move(name)] { return disk.remove(name); },
      [](const Result<>& removed) {
        if (!removed) {
          log_warning("{}", removed.error().text);
        }
      });
}

}  // namespace waybill::storage
