cmake_minimum_required(VERSION 3.25)
project(corq VERSION 0.1.0 LANGUAGES CXX)

option(CORQ_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CORQ_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(CORQ_FUZZ "Build for libFuzzer, which takes clang" OFF)
option(CORQ_WARNINGS_AS_ERRORS "Fail on any compiler warning" OFF)
option(CORQ_TESTS "Build the tests too" OFF)
option(CORQ_BENCHMARKS "Build the scheduler's benchmark too" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/batches.cmake)

add_subdirectory(src)
include(cmake/install.cmake)

if(CORQ_TESTS)
  add_subdirectory(tests)
endif()

if(CORQ_FUZZ OR CORQ_TESTS)
  add_subdirectory(fuzz)
endif()

# The tests bring it along, so that it is compiled and linted with them.
if(CORQ_BENCHMARKS OR (CORQ_TESTS AND NOT CORQ_SANITIZE))
  add_subdirectory(bench)
endif()
