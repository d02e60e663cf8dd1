# One library a folder. A library sees the headers of those it links and no others, because each
# has an include directory of its own that holds only a link to its folder.
function(waybill_library folder)
  string(REPLACE "/" "_" name "waybill_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(include "${CMAKE_CURRENT_BINARY_DIR}/include/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${include}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${include}/${folder}" SYMBOLIC)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${include}")
  target_link_libraries(${name} ${ARGN})
endfunction()

waybill_library(base PUBLIC Boost::headers fmt::fmt
                PRIVATE spdlog::spdlog PkgConfig::sodium PkgConfig::pcre2 cctz)
target_compile_definitions(waybill_base PRIVATE WAYBILL_VERSION="${PROJECT_VERSION}")
waybill_library(message PUBLIC waybill_base)
waybill_library(storage PUBLIC waybill_base PRIVATE SQLite::SQLite3 PkgConfig::xxhash)
waybill_library(postgres PUBLIC waybill_storage)
# Only its header: it is loaded on first use.
target_include_directories(waybill_postgres SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})
waybill_library(trace PUBLIC waybill_message waybill_storage PRIVATE Boost::json PkgConfig::zstd)
waybill_library(engine PUBLIC waybill_storage waybill_trace
                PRIVATE PkgConfig::sodium PkgConfig::xxhash OpenSSL::Crypto)
waybill_library(net PUBLIC waybill_base PRIVATE Threads::Threads Boost::url OpenSSL::SSL)
waybill_library(shipping PUBLIC waybill_net PRIVATE Boost::json)
waybill_library(protocols/line PUBLIC waybill_engine waybill_net)
waybill_library(protocols/amqp PUBLIC waybill_protocols_line)
waybill_library(protocols/jms PUBLIC waybill_protocols_line PRIVATE Boost::json)
waybill_library(protocols/amqp1 PUBLIC waybill_protocols_jms PRIVATE Boost::url)
# Only its header: it is loaded on first use.
target_include_directories(waybill_protocols_amqp1 SYSTEM PRIVATE ${proton_INCLUDE_DIRS})
waybill_library(protocols/stomp PUBLIC waybill_protocols_jms PRIVATE PkgConfig::xxhash)
waybill_library(protocols/mqtt PUBLIC waybill_protocols_line)
waybill_library(protocols/openwire PUBLIC waybill_protocols_jms PRIVATE ZLIB::ZLIB)
waybill_library(transform PUBLIC waybill_message Boost::json
                PRIVATE LibXml2::LibXml2 LibXslt::LibXslt LibXslt::LibExslt PkgConfig::pcre2)
waybill_library(definitions PUBLIC waybill_engine waybill_transform
                PRIVATE waybill_net Boost::url OpenSSL::Crypto)
waybill_library(bus PUBLIC waybill_definitions waybill_net PRIVATE OpenSSL::Crypto LibXml2::LibXml2)
waybill_library(files PUBLIC waybill_bus PRIVATE OpenSSL::Crypto Boost::url LibXml2::LibXml2)
waybill_library(link PUBLIC waybill_files PRIVATE PkgConfig::zstd)
waybill_library(connectors PUBLIC waybill_bus waybill_postgres
                PRIVATE waybill_protocols_amqp LibXml2::LibXml2 OpenSSL::Crypto)
waybill_library(cluster PUBLIC waybill_engine waybill_net)
waybill_library(membership PUBLIC waybill_cluster waybill_postgres)
waybill_library(adapter PUBLIC waybill_connectors waybill_files waybill_link)
waybill_library(backup PUBLIC waybill_files waybill_postgres)
waybill_library(schedules PUBLIC waybill_backup)
waybill_library(operations PUBLIC waybill_link waybill_schedules)
waybill_library(metrics PUBLIC waybill_operations waybill_shipping)
waybill_library(telegram PUBLIC waybill_operations PRIVATE Boost::url OpenSSL::Crypto)
waybill_library(alerting PUBLIC waybill_telegram PRIVATE waybill_connectors)
waybill_library(api PUBLIC waybill_alerting
                waybill_metrics waybill_connectors waybill_operations waybill_files
                PRIVATE waybill_cluster waybill_membership Boost::url)
waybill_library(console PUBLIC waybill_net PRIVATE waybill_storage)
include(console/bundle.cmake)
waybill_library(remote PUBLIC waybill_base PRIVATE Boost::json Boost::url yaml-cpp)
# Only its header: it is loaded on first use.
target_include_directories(waybill_remote SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
waybill_library(migration PUBLIC waybill_remote PRIVATE waybill_transform LibXml2::LibXml2)
waybill_library(cli PUBLIC waybill_adapter waybill_api waybill_protocols_amqp waybill_protocols_stomp
                waybill_protocols_mqtt waybill_membership waybill_remote
                waybill_protocols_amqp1 waybill_protocols_openwire waybill_migration
                PRIVATE waybill_console tomlplusplus::tomlplusplus)

# Every message passes these. In a batch of files g++ soon stops inlining, and its paired loads of
# fields that were just stored one by one stall the processor. These are worth a tenth of the rate.
foreach(name message storage trace engine protocols_line protocols_amqp protocols_mqtt
        protocols_stomp)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE STREQUAL "Release")
    target_compile_options(waybill_${name} PRIVATE -fno-tree-slp-vectorize
                           --param=max-inline-insns-single=200 --param=max-inline-insns-auto=60
                           --param=early-inlining-insns=30 --param=inline-unit-growth=200)
  endif()
endforeach()

add_executable(waybill cli/main.cpp)
target_link_libraries(waybill PRIVATE waybill_cli)
set_target_properties(waybill PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
