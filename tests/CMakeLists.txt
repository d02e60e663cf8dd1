set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# The fake disk, catalog and workers.
file(GLOB fake_sources CONFIGURE_DEPENDS fakes/*.cpp)
add_library(fakes STATIC ${fake_sources})
target_include_directories(fakes PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(fakes PUBLIC waybill_engine)

add_subdirectory(simulation)

add_subdirectory(fuzz)
add_subdirectory(unit unit_build) # the executable takes the name `unit`
