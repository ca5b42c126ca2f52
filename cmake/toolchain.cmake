set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

find_program(LLD ld.lld)
if(LLD)
  add_link_options(-fuse-ld=lld)
endif()

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers)
if(CORQ_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(CORQ_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # The checks left out are those below. Clang's -Wconversion would take in signs too.
  add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link -O1 -g1 -D_GLIBCXX_ASSERTIONS
                      -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size
                      -Wno-sign-conversion -Wno-deprecated-declarations)
  add_link_options(${sanitizers})
elseif(CORQ_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  # Checks at every use of a pointer nearly double the time to compile. AddressSanitizer still
  # catches a pointer that is null or out of bounds.
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow,object-size
                      --param=asan-instrumentation-with-call-threshold=0)
  # With separate shared runtimes, UBSan ignores log_path.
  add_link_options(${sanitizers} -static-libasan -static-libubsan)
elseif(CORQ_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread -g1)
  add_link_options(-fsanitize=thread -static-libtsan)
else()
  add_compile_options(-ffunction-sections -fdata-sections -fstack-protector-strong)
  # Every command and every job pays for loading shared libraries, so only libc stays one. That
  # must: NVML and the user database are loaded through it.
  add_link_options(-static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed)
endif()
