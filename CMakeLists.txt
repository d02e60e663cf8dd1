cmake_minimum_required(VERSION 3.25)
project(waybill VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=") # so that clones share a cache
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-stringop-overread) # g++ 12 sees one in Boost's small_vector
  add_compile_options(-Wno-subobject-linkage) # it takes the files of a batch for headers
endif()

# Most of a file's time goes on its headers, so a batch of files compiles three times as fast.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile files in batches")

option(WAYBILL_TESTS "Build the tests and the benchmark" OFF)
option(WAYBILL_FUZZ "Link the fuzz targets with libFuzzer (needs Clang)" OFF)
if(WAYBILL_FUZZ)
  add_compile_options(-Wno-deprecated-declarations) # libstdc++ 12 uses what it deprecates
  add_compile_options("-fsanitize-ignorelist=${CMAKE_SOURCE_DIR}/tests/fuzz/ignored.txt")
endif()

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(LibXslt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cairo REQUIRED cairo) # only its header: it is loaded on first use
pkg_check_modules(libpq REQUIRED libpq)
pkg_check_modules(proton REQUIRED libqpid-proton)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

add_subdirectory(src)
add_subdirectory(deploy/package)

if(WAYBILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
