// libpq, which is loaded on first use. Any thread.
#pragma once

#include <libpq-fe.h>

#include "base/shared_library.hpp"

namespace waybill::postgres {

inline constexpr const char* library_is_missing =
    "libpq.so.5 cannot be loaded; install the package libpq5";

struct Library : SharedLibrary {
  Library() : SharedLibrary("libpq.so.5") {}

  // NOLINTNEXTLINE(bugprone-macro-parentheses,cppcoreguidelines-macro-usage)
#define WAYBILL_LOAD(name) decltype(&::name) name = find(#name)
  WAYBILL_LOAD(PQclear);
  WAYBILL_LOAD(PQconnectPoll);
  WAYBILL_LOAD(PQconnectStartParams);
  WAYBILL_LOAD(PQconnectdbParams);
  WAYBILL_LOAD(PQconnectionNeedsPassword);
  WAYBILL_LOAD(PQconninfoFree);
  WAYBILL_LOAD(PQconninfoParse);
  WAYBILL_LOAD(PQconsumeInput);
  WAYBILL_LOAD(PQenterPipelineMode);
  WAYBILL_LOAD(PQerrorMessage);
  WAYBILL_LOAD(PQexitPipelineMode);
  WAYBILL_LOAD(PQfinish);
  WAYBILL_LOAD(PQflush);
  WAYBILL_LOAD(PQfreemem);
  WAYBILL_LOAD(PQftype);
  WAYBILL_LOAD(PQgetResult);
  WAYBILL_LOAD(PQgetlength);
  WAYBILL_LOAD(PQgetvalue);
  WAYBILL_LOAD(PQisBusy);
  WAYBILL_LOAD(PQnfields);
  WAYBILL_LOAD(PQnotifies);
  WAYBILL_LOAD(PQntuples);
  WAYBILL_LOAD(PQpipelineSync);
  WAYBILL_LOAD(PQresultErrorField);
  WAYBILL_LOAD(PQresultStatus);
  WAYBILL_LOAD(PQsendPrepare);
  WAYBILL_LOAD(PQsendQueryParams);
  WAYBILL_LOAD(PQsendQueryPrepared);
  WAYBILL_LOAD(PQsetErrorVerbosity);
  WAYBILL_LOAD(PQsetNoticeReceiver);
  WAYBILL_LOAD(PQsetnonblocking);
  WAYBILL_LOAD(PQsocket);
  WAYBILL_LOAD(PQstatus);
  WAYBILL_LOAD(PQtransactionStatus);
#undef WAYBILL_LOAD
};

inline const Library& pq() {
  static const Library library;
  return library;
}

}  // namespace waybill::postgres
