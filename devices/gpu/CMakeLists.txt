# Each back end is built by its vendor's compiler, if that is here and works.
option(TOFROM_GPU "Build the CUDA and HIP back ends whose compilers are found" ON)
set(TOFROM_CUDA_ARCHITECTURE all-major CACHE STRING "For nvcc's -arch")
set(TOFROM_HIP_ARCHITECTURES gfx90a CACHE STRING "AMD cards to build for, such as gfx90a;gfx942")
set(TOFROM_HIP_PLATFORM amd CACHE STRING "amd, or nvidia to build the HIP back end with nvcc")

add_custom_target(tofrom_gpu_devices)
if(NOT TOFROM_GPU)
  return()
endif()

# The arguments after `compiler` are its flags.
function(tofrom_backend name component compiler)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/gpu_device.cu")
  set(command "${compiler}" ${ARGN} -std=c++17 -O2 "-I${PROJECT_SOURCE_DIR}")
  if(NOT "${command}" STREQUAL "${TOFROM_${name}_WORKS}")
    execute_process(COMMAND ${command} -M "${source}" RESULT_VARIABLE failure OUTPUT_QUIET
      ERROR_VARIABLE errors)
    if(failure)
      message(STATUS "No ${name} back end: ${compiler}: ${failure} ${errors}")
      return()
    endif()
    set(TOFROM_${name}_WORKS "${command}" CACHE INTERNAL "")
  endif()
  set(library "${PROJECT_BINARY_DIR}/lib/tofrom/libtofrom-${name}.so")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tofrom")
  add_custom_command(OUTPUT "${library}"
    COMMAND ${command} -shared "${source}" -o "${library}"
    DEPENDS gpu_device.cu api.h ../device.h ../task.h
    VERBATIM)
  add_custom_target(tofrom_${name} DEPENDS "${library}")
  add_dependencies(tofrom_gpu_devices tofrom_${name})
  install(FILES "${library}" DESTINATION lib/tofrom COMPONENT ${component})
endfunction()

find_program(TOFROM_NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda
  PATH_SUFFIXES bin)
find_program(TOFROM_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)

# The CUDA runtime is linked in, so that a GPU node needs only its driver.
set(nvcc_flags -arch=${TOFROM_CUDA_ARCHITECTURE} -cudart=static -Xcompiler=-fPIC,-Wall,-Wextra)
set(hipcc_flags ${TOFROM_HIP_ARCHITECTURES})
list(TRANSFORM hipcc_flags PREPEND --offload-arch=)
list(APPEND hipcc_flags -fPIC -Wall -Wextra -Wconversion -Wshadow)
if(TOFROM_WERROR)
  list(APPEND nvcc_flags -Werror=all-warnings)
  list(APPEND hipcc_flags -Werror)
endif()

tofrom_backend(cuda main "${TOFROM_NVCC}" ${nvcc_flags})
if(TOFROM_HIP_PLATFORM STREQUAL nvidia)
  tofrom_backend(hip main "${TOFROM_NVCC}" ${nvcc_flags} -DTOFROM_HIP -D__HIP_PLATFORM_NVIDIA__
    -Wno-deprecated-declarations)
else()
  # A package of its own, since it needs the ROCm runtime.
  tofrom_backend(hip hip "${TOFROM_HIPCC}" ${hipcc_flags} -DTOFROM_HIP)
endif()
