add_library(fuzz_targets OBJECT directives.cpp documents.cpp libfuzzer.cpp samples.cpp sweeps.cpp
                                targets.cpp traces.cpp values.cpp)
target_link_libraries(fuzz_targets PUBLIC corq_sim corq_store)

if(CORQ_FUZZ)
  add_executable(corq_fuzz)
  target_link_libraries(corq_fuzz PRIVATE fuzz_targets)
  target_link_options(corq_fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_executable(fuzz_replay replay.cpp)
  target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
  target_compile_options(fuzz_targets PRIVATE -O0)
endif()
