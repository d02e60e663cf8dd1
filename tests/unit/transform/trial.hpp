// Runs a step on a text, and gives whatever came of it as one text to compare.
#pragma once

#include <gtest/gtest.h>

#include "transform/step.hpp"

namespace waybill::transform {

inline const std::string sample_order =
    "<Order xmlns:p='urn:p' no='0042'>\n<Day>31.01.2027</Day>\n<p:Total "
    "unit='RUB'>019.90</p:Total>\n"
    "<Line><Unit>796</Unit></Line>\n<Line><Unit>166</Unit></Line>\n<Note/></Order>";

struct Trial {
  // In JSON with single quotes for double ones, and backquotes for single ones.
  Trial(Bytes name, Bytes definition);
  Trial(Bytes name, const boost::json::object& definition);

  // On another thread. It fails the test if anything is printed.
  Result<std::vector<Document>> run(std::string body, std::string content_type = {}) const;
  // The parts with | between them, without the usual XML declaration and with single quotes for
  // double ones. Or "1601 line 3: ...", or "/field: ..." for a fault in the definition.
  std::string operator()(std::string body = {}, std::string content_type = {}) const;

  Result<std::shared_ptr<const Step>> step;
  TableWriter envelope;
  Limits limits;
};

// With `body` as the root's template, on line 2. The prefixes are x, and e, s and f for EXSLT.
std::string stylesheet(Bytes body, Bytes top);
Trial xslt(Bytes body, Bytes top = "<x:output method='text'/>");

// JSON from single quotes.
std::string as_json(Bytes text);
std::string times(size_t count, Bytes text);
// With each # as the number of the turn.
std::string numbered(size_t count, Bytes text);

testing::AssertionResult starts(const std::string& outcome, Bytes start, Bytes inside = {});

}  // namespace waybill::transform
