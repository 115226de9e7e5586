if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Code for 80 also runs on 86 and 89. The driver compiles the PTX for cards after 90.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
enable_language(CUDA)

file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
pybind11_add_module(_cuda MODULE NO_EXTRAS bindings.cpp ${cuda_sources})
target_include_directories(_cuda PRIVATE .)
target_link_libraries(_cuda PRIVATE lesionkit_flags lesionkit_kernel_list)
set_target_properties(_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)

set(strict -Werror=all-warnings -Xptxas=-warn-spills -Xcompiler=-Wall,-Wextra,-Werror,-Wno-missing-field-initializers)
target_compile_options(_cuda PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr -lineinfo $<$<BOOL:${LESIONKIT_WERROR}>:${strict}>>)
# These must round as the CPU does, since ties between splits and bin edges are decided by it.
set_source_files_properties(clustering/partition.cu clustering/seeding.cu texture/counts.cu clahe.cu
  PROPERTIES COMPILE_OPTIONS --fmad=false)

install(TARGETS _cuda LIBRARY DESTINATION lesionkit)
