// The section `s3`, which buckets and schedules both have. Any thread.
#pragma once

#include "definitions/buckets.hpp"

namespace waybill::definitions {

// Latin letters, digits, '-', '_' and '.', but no dot in front.
bool is_plain_word(Bytes name);
std::string read_origin(Form& form, Bytes key);
std::string text_or_empty(const Item& item, Bytes key);
std::optional<Duration> duration_at(const Item& item, Bytes key);

// Where the store is, and how to log in.
Item read_s3_access(Form& form);
S3Place place_of(const Item& s3);

// One that is left out, or is given as hidden, stays as it is.
void keep_s3_secrets(Item& item, const Item* current, std::span<const Bytes> secrets);
void hide_s3_secrets(Item& item, std::span<const Bytes> secrets);

}  // namespace waybill::definitions
