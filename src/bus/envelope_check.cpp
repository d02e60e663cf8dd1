#include "bus/envelope_check.hpp"

#include <boost/algorithm/string/join.hpp>

#include "base/encodings.hpp"
#include "base/quantities.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace waybill::bus {
namespace {

constexpr size_t max_envelope_size = 32 * kib;
constexpr size_t most_fields = 256;

// Those that the bus reads, in the order of `field_names`.
enum Known : uint8_t {
  data_type,
  data_action,
  message_id,
  object_id,
  correlation_id,
  source,
  priority,
  timestamp,
  expires,
  version,
  destination,
  file,
  known_count
};
constexpr std::array<Bytes, known_count> field_names{
    envelope::data_type,      envelope::data_action, envelope::message_id,  envelope::object_id,
    envelope::correlation_id, envelope::source,      envelope::priority,    envelope::timestamp,
    envelope::expires,        envelope::version,     envelope::destination, envelope::file};

char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::string shown(Bytes value) {
  return std::string(cut_between_characters(value, 64));
}

class Check {
 public:
  Check(const Properties& properties, const System& system, const Settings& settings, Bytes prefix)
      : properties_(properties), system_(system), settings_(settings), prefix_(prefix) {}

  Result<bool> run(Time now) {
    for (const Field& header : properties_.headers()) {
      WAYBILL_TRY(take(header));
    }
    fall_back(message_id, properties_.get(Property::message_id));
    fall_back(correlation_id, properties_.get(Property::correlation_id));
    WAYBILL_TRY(check_presence_and_times());
    WAYBILL_TRY(check_values());
    const bool gave_id = !values_[message_id].empty();
    if (!gave_id) {
      values_[message_id] = random_uuid();
    }
    if (values_[timestamp].empty()) {
      values_[timestamp] = system_.zone.format(now);
    }
    values_[source] = system_.address;
    values_[priority] = std::to_string(priority_);
    for (size_t known = 0; known < known_count; ++known) {
      if (!values_.at(known).empty()) {
        headers_.text(field_names.at(known), values_.at(known));
      }
    }
    return gave_id;
  }

  // Valid while it lives.
  Properties completed() const {
    Properties properties = properties_;
    properties.set(Property::headers, headers_.bytes());
    properties.set(Property::delivery_mode, "\2");
    properties.set(Property::priority, {reinterpret_cast<const char*>(&priority_), 1});
    return properties;
  }
  Bytes type() const { return values_[data_type]; }

 private:
  std::string name_of(Known known) const { return installed_name(field_names.at(known), prefix_); }

  void fall_back(Known known, Bytes value) {
    if (values_.at(known).empty()) {
      values_.at(known) = value;
    }
  }

  Result<> take(const Field& header) {
    if (!starts_in_any_case(header.name, prefix_)) {
      // Under another prefix, a stored name would pass for the bus's own word.
      if (!starts_in_any_case(header.name, envelope::prefix) && header.name != "CC") {
        const auto declared = std::ranges::find_if(
            settings_.fields, [&](Bytes field) { return net::is_same_word(header.name, field); });
        headers_.add({declared != settings_.fields.end() ? Bytes(*declared) : header.name,
                      header.type, header.value});
      }
      return {};
    }
    name_ = envelope::prefix;
    std::ranges::transform(header.name.substr(prefix_.size()), std::back_inserter(name_), to_lower);
    std::string value = text_of(header);
    size_ += name_.size() + value.size();
    if (size_ > max_envelope_size || ++count_ > most_fields || name_.size() > UINT8_MAX) {
      return fail(ErrorCode::too_large, "the envelope is over {}, {} fields or 255 bytes a name",
                  format_size(max_envelope_size), most_fields);
    }
    if (!is_utf8(value)) {
      return fail(ErrorCode::malformed_field, "{} is not in UTF-8", header.name);
    }
    const auto known = std::ranges::find(field_names, name_) - field_names.begin();
    if (value.empty() || name_ == envelope::receipt || name_ == envelope::duplicate ||
        name_ == envelope::attempt) {
      return {};
    }
    if (known == known_count) {
      headers_.text(name_, value);
      return {};
    }
    return keep(static_cast<Known>(known), std::move(value));
  }

  std::string text_of(const Field& header) const {
    constexpr int64_t last_second = 253'402'300'799;
    if (header.type == 'T') {
      const int64_t seconds =
          std::min<uint64_t>(load_big<uint64_t>(header.value.data()), last_second);
      return system_.zone.format(Time(seconds * 1s));
    }
    if (header.is_text() || header.type == 'x' || header.is_void()) {
      return std::string(header.value);
    }
    return header.to_text();
  }

  Result<> keep(Known known, std::string value) {
    std::string& kept = values_.at(known);
    if (kept.empty()) {
      kept = std::move(value);
    } else if (known == destination || known == file) {
      kept += "," + value;
    } else if (kept != value) {
      return fail(ErrorCode::malformed_field, "{} is given twice, and differently", name_of(known));
    }
    return {};
  }

  bool has(Bytes name) const {
    const auto known = std::ranges::find(field_names, name) - field_names.begin();
    return known < known_count ? !values_.at(known).empty() : !headers_.view().text(name).empty();
  }

  Result<> check_presence_and_times() {
    std::vector<std::string> faults;
    const auto require = [&](Bytes name) {
      if (!has(name)) {
        faults.push_back(installed_name(name, prefix_) + " not found");
      }
    };
    require(envelope::data_type);
    require(envelope::data_action);
    for (const std::string& name : settings_.required) {
      if (name != envelope::data_type && name != envelope::data_action &&
          name != envelope::source) {
        require(name);
      }
    }
    for (const Known known : {timestamp, expires}) {
      std::string& value = values_.at(known);
      if (value.empty()) {
        continue;
      }
      const auto whole = system_.zone.complete(value);
      if (whole && (known != expires || parse_time(*whole))) {
        value = *whole;
      } else {
        faults.push_back(fmt::format("{} is not an ISO 8601 time such as {}: '{}'", name_of(known),
                                     "2027-01-02T09:30:47+05:00", shown(value)));
      }
    }
    return faults.empty() ? Result<>()
                          : fail(ErrorCode::missing_field, "{}", boost::join(faults, "; "));
  }

  Result<> check_values() {
    if (!values_[source].empty() && values_[source] != system_.address) {
      return fail(ErrorCode::foreign_source, "{} says '{}', but this login is that of '{}'",
                  name_of(source), shown(values_[source]), system_.address);
    }
    for (const Known known : {data_type, data_action, message_id, object_id, correlation_id}) {
      if (values_.at(known).size() > UINT8_MAX || !is_utf8(values_.at(known))) {
        return fail(ErrorCode::malformed_field, "{} must be at most 255 bytes of UTF-8",
                    name_of(known));
      }
    }
    if (!values_[version].empty() && !parse_number<int64_t>(values_[version])) {
      return fail(ErrorCode::malformed_field, "{} must be a whole number, not '{}'",
                  name_of(version), shown(values_[version]));
    }
    if (properties_.has(Property::priority)) {
      priority_ = std::min(properties_.priority(), envelope::highest_priority);
    }
    if (!values_[priority].empty()) {
      priority_ = parse_number<uint8_t>(values_[priority]).value_or(UINT8_MAX);
    }
    if (priority_ > envelope::highest_priority) {
      return fail(ErrorCode::malformed_field, "{} must be from 0 to 9, not '{}'", name_of(priority),
                  shown(values_[priority]));
    }
    return {};
  }

  const Properties& properties_;
  const System& system_;
  const Settings& settings_;
  const Bytes prefix_;
  std::array<std::string, known_count> values_;
  TableWriter headers_;
  std::string name_;
  size_t size_ = 0;
  size_t count_ = 0;
  uint8_t priority_ = envelope::default_priority;
};

}  // namespace

bool starts_in_any_case(Bytes text, Bytes start) {
  return text.size() >= start.size() &&
         std::ranges::equal(text.substr(0, start.size()), start, {}, to_lower);
}

std::string installed_name(Bytes stored, Bytes prefix) {
  return stored.starts_with(envelope::prefix)
             ? std::string(prefix).append(stored.substr(envelope::prefix.size()))
             : std::string(stored);
}

TableWriter under_stored_names(Table headers, Bytes prefix) {
  TableWriter stored;
  for (const Field& header : headers) {
    const std::string name =
        header.name.starts_with(prefix)
            ? fmt::format("{}{}", envelope::prefix, header.name.substr(prefix.size()))
            : std::string(header.name);
    if (name.size() <= UINT8_MAX) {
      stored.add({name, header.type, header.value});
    }
  }
  return stored;
}

bool is_compression(Bytes content_encoding) {
  constexpr std::array<Bytes, 6> names{"gzip", "x-gzip", "deflate", "br", "zstd", "compress"};
  return std::ranges::any_of(names,
                             [&](Bytes name) { return net::is_same_word(content_encoding, name); });
}

Result<bool> complete_envelope(engine::Publication& publication, const System& source,
                               const Settings& settings, Bytes prefix) {
  Check check(publication.properties(), source, settings, prefix);
  auto gave_id = check.run(publication.message().arrived);
  if (gave_id) {
    publication.replace_routing_key(check.type());
    publication.replace_properties(check.completed());
  }
  return gave_id;
}

}  // namespace waybill::bus
