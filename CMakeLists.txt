cmake_minimum_required(VERSION 3.26)
file(READ src/lesionkit/_version.py version)
string(REGEX MATCH "[0-9][0-9.]*[0-9]" version "${version}")
project(lesionkit VERSION ${version} LANGUAGES CXX)

if(SKBUILD)
  set(LESIONKIT_PYTHON ON)
endif()
option(LESIONKIT_PYTHON "Build the Python modules" OFF)
option(LESIONKIT_CUDA "Build the CUDA module if nvcc is found" ON)
option(LESIONKIT_AVX512 "On x86-64, build the AVX-512 kernels too" ON)
set(LESIONKIT_ONE_ISA "" CACHE STRING
  "For quick checks: build avx2 or avx512 alone, in place of the baseline kernels")
option(LESIONKIT_WERROR "Treat compiler warnings as errors" OFF)
set(LESIONKIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(lesionkit_flags INTERFACE)
target_include_directories(lesionkit_flags INTERFACE cpp cpp/include)
# Only an explicit fma() may fuse, so that every path through a kernel rounds alike.
target_compile_options(lesionkit_flags INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers
    -ffp-contract=off -fno-math-errno -fno-trapping-math $<$<BOOL:${LESIONKIT_WERROR}>:-Werror>>)
if(LESIONKIT_SANITIZE)
  # With forced inlining, instrumenting one unrolled kernel takes minutes.
  target_compile_options(lesionkit_flags INTERFACE -fsanitize=${LESIONKIT_SANITIZE}
    -fno-sanitize-recover=all -Og -g1 -Dalways_inline=unused)
  target_link_options(lesionkit_flags INTERFACE -fsanitize=${LESIONKIT_SANITIZE})
endif()

if(LESIONKIT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
endif()

add_subdirectory(cpp)

if(LESIONKIT_PYTHON AND LESIONKIT_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    find_package(CUDAToolkit 12 QUIET)
  endif()
  if(CUDAToolkit_FOUND)
    add_subdirectory(cuda)
  else()
    message(STATUS "No nvcc of CUDA 12 or newer was found, so lesionkit._cuda is not built")
  endif()
endif()
