add_executable(simulate actions.cpp main.cpp model.cpp participant.cpp scenario.cpp witness.cpp)
target_link_libraries(simulate PRIVATE fakes)

add_test(NAME simulation COMMAND simulate --seeds 300)
foreach(sabotage sync directory-sync relocation-copy manifest-sync)
  add_test(NAME simulation_notices_missing_${sabotage} COMMAND simulate --sabotage ${sabotage})
endforeach()
