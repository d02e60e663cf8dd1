// Reads a TOML file against a list of the keys that it may have. One thread.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

#include <boost/json/value.hpp>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace waybill::cli {

// Each call fails with what the value should have been.
class TomlValue {
 public:
  struct Node;

  explicit TomlValue(const Node& node) : node_(node) {}

  bool is_false() const;
  Result<bool> flag() const;
  Result<std::string> text() const;
  Result<std::vector<std::string>> texts() const;
  Result<int64_t> integer(int64_t least, int64_t most) const;
  Result<uint64_t> size(uint64_t least, uint64_t most) const;
  Result<Duration> duration(Duration least, Duration most) const;
  // Whatever it is. A date is a text.
  boost::json::value json() const;

  // The names are in the order of the enumeration.
  template <typename Enumeration>
  Result<Enumeration> choice(const std::vector<std::string_view>& names) const {
    auto index = index_among(names);
    WAYBILL_TRY(index);
    return static_cast<Enumeration>(*index);
  }

 private:
  Result<size_t> index_among(const std::vector<std::string_view>& names) const;

  const Node& node_;
};

template <typename To, typename From>
Result<> assign(To& to, Result<From> from) {
  WAYBILL_TRY(from);
  to = static_cast<To>(std::move(*from));
  return {};
}

class TomlFile {
 public:
  using Setter = std::function<Result<>(const TomlValue&)>;

  // `path` is dotted, as in "amqp.port". A file may have - for any _ in it.
  void add(std::string path, Setter setter) { setters_[std::move(path)] = std::move(setter); }

  // A mistake is reported as "FILE:LINE: …", and an unknown key with the nearest valid one.
  // `check` comes last, and its error's pointer starts at the top of the file, as a setter's does
  // at its value.
  Result<> read(const std::filesystem::path& file,
                const std::function<Result<>()>& check = {}) const;

 private:
  Result<> read_table(const TomlValue::Node& table, const std::string& prefix) const;
  bool is_section(const std::string& path) const;
  std::string suggest(const std::string& prefix, std::string_view key, bool section) const;

  std::map<std::string, Setter> setters_;
};

}  // namespace waybill::cli
