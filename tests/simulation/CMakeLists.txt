file(GLOB simulation_sources CONFIGURE_DEPENDS *.cpp)
add_executable(simulate ${simulation_sources})
target_link_libraries(simulate PRIVATE fakes waybill_postgres)

add_test(NAME simulation COMMAND simulate --seeds 300)
foreach(sabotage sync directory-sync relocation-copy manifest-sync filter-rider job-rider
                 trace-rider fence fresh-write)
  add_test(NAME simulation_notices_missing_${sabotage} COMMAND simulate --sabotage ${sabotage})
endforeach()
