find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(corq_tests ${unit_tests})
compile_in_batches(corq_tests)
target_include_directories(corq_tests PRIVATE .)
target_link_libraries(corq_tests PRIVATE corq_api corq_compat GTest::gmock_main ${RAPIDCHECK})
target_compile_definitions(corq_tests PRIVATE CORQ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tests take long to optimise, and gain nothing by it.
target_compile_options(corq_tests PRIVATE -O0)

# Found through LD_LIBRARY_PATH, in place of the driver's.
function(add_nvml_stand_in name folder)
  add_library(${name} SHARED os/nvml_stand_in.cpp)
  target_include_directories(${name} PRIVATE ../src)
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME nvidia-ml
    SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    COMPILE_OPTIONS "-Wall;-Wextra"
    LINK_OPTIONS "")
endfunction()

add_nvml_stand_in(nvml_stand_in stand-in)
add_nvml_stand_in(nvml_old_stand_in stand-in/old)
target_compile_definitions(nvml_old_stand_in PRIVATE OLD_DRIVER)
