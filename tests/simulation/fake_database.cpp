#include "simulation/fake_database.hpp"

#include "simulation/model.hpp"

namespace waybill::simulation {
namespace {

std::unexpected<Error> no_answer() {
  return fail(Errc::io, "the database does not answer");
}

}  // namespace

uint64_t FakeDatabase::adopt() {
  leave_standby_behind();
  primary_.run = ++runs_;
  return runs_;
}

uint64_t FakeDatabase::used() const {
  uint64_t bytes = 0;
  for (const auto& [part, file] : primary_.files) {
    bytes += file.name.value_or("").starts_with("trace/") ? 0 : file.bytes.size();
  }
  return bytes;
}

void FakeDatabase::leave_standby_behind() {
  if (!standby_) {
    standby_ = primary_;
  }
}

Result<> FakeDatabase::call() {
  meanwhile();
  if (!stragglers_.empty() && chance_.one_in(4)) {
    std::swap(chance_.pick(stragglers_), stragglers_.back());
    const Straggler late = std::move(stragglers_.back());
    stragglers_.pop_back();
    leave_standby_behind();
    if (!sabotage_.skips_fence) {  // whose test is of a deposed run
      apply(late.run, late.number, late.batch);
    }
  }
  if (standby_ && failure_one_in > 0 && chance_.one_in(4)) {
    primary_ = *std::exchange(standby_, std::nullopt);
    return no_answer();
  }
  return chance_.one_in(failure_one_in) ? no_answer() : Result<>();
}

bool FakeDatabase::apply(uint64_t run, uint64_t number, const postgres::Batch& batch) {
  if (!sabotage_.skips_fence && (primary_.run != run || primary_.batch != number)) {
    return false;
  }
  ++primary_.batch;
  auto& files = primary_.files;
  for (const auto& [part, name] : batch.created) {
    require(files.emplace(part, File{name}).second, "a part is made twice");
  }
  for (const auto& [part, offset, bytes] : batch.writes) {
    require(files.contains(part), "a part is written that is gone");
    std::string& content = files[part].bytes;
    content.resize(std::max<size_t>(content.size(), offset + bytes.size()));
    content.replace(offset, bytes.size(), bytes);
  }
  for (const auto& [part, size] : batch.sizes) {
    if (files.contains(part)) {
      files[part].size = size;
    }
  }
  for (const std::string& part : batch.retired) {
    files[part].name.reset();
  }
  for (const auto& [name, body] : batch.documents) {
    if (body) {
      primary_.documents[name] = *body;
    } else {
      primary_.documents.erase(name);
    }
  }
  return true;
}

Result<> FakeDatabase::append(uint64_t run, uint64_t number, const postgres::Batch& batch) {
  WAYBILL_TRY(call());
  enum class Fate : uint8_t { straggles, stays_on_primary, loses_its_answer, works };
  const Fate fate = chance_.one_in(failure_one_in) ? Fate(chance_.below(3)) : Fate::works;
  if (fate == Fate::straggles) {
    stragglers_.push_back({run, number, batch});
    return no_answer();
  }
  if (fate == Fate::stays_on_primary) {
    leave_standby_behind();
  }
  if (!apply(run, number, batch)) {
    return fail(Errc::precondition_failed, "the batch is not the next");
  }
  if (fate != Fate::stays_on_primary) {
    standby_.reset();
  }
  meanwhile();
  return fate == Fate::works ? Result<>() : no_answer();
}

Result<std::optional<uint64_t>> FakeDatabase::touch(uint64_t run) {
  WAYBILL_TRY(call());
  if (primary_.run != run && !sabotage_.skips_fence) {
    return std::nullopt;
  }
  if (!sabotage_.skips_fresh_write) {
    standby_.reset();
  }
  const uint64_t next = primary_.batch;
  meanwhile();
  return next;
}

Result<std::vector<FakeDatabase::Listed>> FakeDatabase::files() {
  WAYBILL_TRY(call());
  std::vector<Listed> files;
  for (const auto& [part, file] : primary_.files) {
    if (file.name) {
      files.push_back({part, *file.name, file.size.value_or(file.bytes.size()), !!file.size});
    }
  }
  return files;
}

Result<> FakeDatabase::read(const std::string& part, uint64_t offset, std::span<char> into) {
  WAYBILL_TRY(call());
  const auto found = primary_.files.find(part);
  if (found == primary_.files.end()) {
    return fail(Errc::not_found, "there is no {}", part);
  }
  const std::string& bytes = found->second.bytes;
  bytes.copy(into.data(), into.size(), std::min<size_t>(offset, bytes.size()));
  return {};
}

Result<FakeDatabase::Documents> FakeDatabase::documents(const Range& range) {
  WAYBILL_TRY(call());
  Documents found;
  for (const auto& [name, body] : primary_.documents) {
    const Bytes key = name.second;
    if (name.first == range.kind &&
        (!range.bound || (range.is_downward ? key < *range.bound : key > *range.bound))) {
      found.emplace_back(key, body);
    }
  }
  if (range.is_downward) {
    std::ranges::reverse(found);
  }
  found.resize(std::min(found.size(), range.limit));
  return found;
}

Result<bool> FakeDatabase::sweep() {
  WAYBILL_TRY(call());
  std::erase_if(primary_.files, [](const auto& item) { return !item.second.name; });
  return true;
}

}  // namespace waybill::simulation
