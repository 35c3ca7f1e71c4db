// The CUDA runtime or HIP under one set of names. GPU(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#include <cstddef>

#ifdef TOFROM_HIP

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_runtime.h>
#if CUDART_VERSION >= 12000
// HIP 5's headers name these, which CUDA 12 dropped, in templates that nothing here uses.
template <class Texel, int dimensions, cudaTextureReadMode mode>
struct texture;
template <class... Arguments>
cudaError_t cudaUnbindTexture(Arguments...);
template <class... Arguments>
cudaError_t cudaBindTextureToArray(Arguments...);
template <class... Arguments>
cudaError_t cudaBindTexture(Arguments...);
template <class... Arguments>
cudaError_t cudaBindTexture2D(Arguments...);
template <class... Arguments>
cudaError_t cudaGetTextureAlignmentOffset(Arguments...);
#endif
#endif

#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define GPU_PREFIX "hip"

namespace tofrom::devices::api {

using Properties = hipDeviceProp_t;
inline constexpr hipError_t out_of_memory = hipErrorOutOfMemory;
inline hipError_t allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes,
                       hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
}
inline hipError_t free_pinned(void* memory) { return hipHostFree(memory); }

}  // namespace tofrom::devices::api

#else

#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define GPU_PREFIX "cuda"

namespace tofrom::devices::api {

using Properties = cudaDeviceProp;
inline constexpr cudaError_t out_of_memory = cudaErrorMemoryAllocation;
inline cudaError_t allocate_pinned(void** memory, std::size_t bytes) {
  return cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}
inline cudaError_t free_pinned(void* memory) { return cudaFreeHost(memory); }

}  // namespace tofrom::devices::api

#endif
