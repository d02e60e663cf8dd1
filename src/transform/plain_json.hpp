// Boost.JSON's values as text for people, too. Any thread.
#pragma once

#include <string>

#include <boost/json/value.hpp>

namespace waybill::transform {

// As boost::json::serialize(), but with 0.0 and 12.5 for its 0E0 and 1.25E1.
std::string plain_json(const boost::json::value& value);

}  // namespace waybill::transform
