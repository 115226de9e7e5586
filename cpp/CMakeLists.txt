find_package(Threads REQUIRED)

find_package(xsimd 14 CONFIG QUIET)
if(NOT xsimd_FOUND)
  find_package(Python COMPONENTS Interpreter)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import pythran; print(pythran.get_include())"
    OUTPUT_VARIABLE pythran_include OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp HINTS ${pythran_include} NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  if(NOT XSIMD_INCLUDE_DIR)
    message(FATAL_ERROR "xsimd 14 was not found. Install it, or run: pip install pythran")
  endif()
  add_library(xsimd INTERFACE IMPORTED)
  target_include_directories(xsimd INTERFACE ${XSIMD_INCLUDE_DIR})
endif()

set(isas baseline)
set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mavx512ifma
  -mavx512vbmi -mavx512vbmi2 -mavx512vnni -mavx512vpopcntdq -mprefer-vector-width=512)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns about deliberately undefined operands in its own AVX-512 header.
  list(APPEND flags_avx512 -Wno-maybe-uninitialized -Wno-uninitialized)
endif()
if(LESIONKIT_ONE_ISA)
  set(flags_baseline ${flags_${LESIONKIT_ONE_ISA}})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2)
  if(LESIONKIT_AVX512)
    list(APPEND isas avx512)
  endif()
  set_source_files_properties(runtime/isa.cpp runtime/dispatch.cpp
    PROPERTIES COMPILE_DEFINITIONS "LK_AVX2=1;LK_AVX512=$<BOOL:${LESIONKIT_AVX512}>")
endif()

# Their inner loops are a few instructions long, and lose 6% on Zen 3 if they straddle a cache line.
set_source_files_properties(kernels/box/sums.cpp kernels/clahe.cpp kernels/regions/morphology.cpp
  PROPERTIES COMPILE_OPTIONS -falign-loops=64)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS loops/*.cpp kernels/*.cpp)

# The dispatch, the bindings and kernels.pxd follow from the declarations in the public headers.
file(GLOB public_headers CONFIGURE_DEPENDS include/lesionkit/*.hpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/kernel_list.hpp BYPRODUCTS ${generated}/kernels.pxd
  COMMAND ${CMAKE_COMMAND} -DOUTPUT_DIR=${generated} -P ${CMAKE_CURRENT_SOURCE_DIR}/list_kernels.cmake
  DEPENDS list_kernels.cmake kernels.pxd.in ${public_headers} VERBATIM)
add_library(lesionkit_kernel_list INTERFACE)
target_include_directories(lesionkit_kernel_list INTERFACE ${generated})
add_custom_target(lesionkit_generate DEPENDS ${generated}/kernel_list.hpp)
add_dependencies(lesionkit_kernel_list lesionkit_generate)

add_library(lesionkit_runtime OBJECT ${runtime_sources})
target_link_libraries(lesionkit_runtime PRIVATE lesionkit_flags lesionkit_kernel_list)
set(objects $<TARGET_OBJECTS:lesionkit_runtime>)

# The order matters. The linker keeps the first copy of each standard-library template, and that
# must be the one built for the oldest instruction set that uses it.
foreach(isa IN LISTS isas)
  add_library(lesionkit_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(lesionkit_${isa} PRIVATE LK_ISA=${isa})
  target_compile_options(lesionkit_${isa} PRIVATE ${flags_${isa}})
  target_link_libraries(lesionkit_${isa} PRIVATE lesionkit_flags xsimd)
  target_precompile_headers(lesionkit_${isa} PRIVATE simd/system.hpp)
  list(APPEND objects $<TARGET_OBJECTS:lesionkit_${isa}>)
endforeach()

add_library(lesionkit SHARED ${objects})
target_link_libraries(lesionkit PRIVATE lesionkit_flags Threads::Threads)
target_compile_features(lesionkit INTERFACE cxx_std_20)
target_include_directories(lesionkit INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
add_library(lesionkit::lesionkit ALIAS lesionkit)

if(LESIONKIT_PYTHON)
  pybind11_add_module(_cpu MODULE NO_EXTRAS bindings/cpu.cpp)
  target_link_libraries(_cpu PRIVATE lesionkit lesionkit_flags lesionkit_kernel_list)
  set_target_properties(_cpu PROPERTIES INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  install(TARGETS _cpu lesionkit LIBRARY DESTINATION lesionkit)
  install(DIRECTORY include DESTINATION lesionkit)
  install(FILES ${generated}/kernels.pxd DESTINATION lesionkit)
else()
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(lesionkitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(TARGETS lesionkit EXPORT lesionkit)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(EXPORT lesionkit NAMESPACE lesionkit:: FILE lesionkitConfig.cmake DESTINATION lib/cmake/lesionkit)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/lesionkitConfigVersion.cmake DESTINATION lib/cmake/lesionkit)
endif()
