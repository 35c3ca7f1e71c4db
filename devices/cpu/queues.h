// OpenACC's async queues. Work is done at once unless the settings ask for it late; then the thread
// that needs its result does it.
#pragma once

#include "devices/cpu/declared_variables.h"
#include "devices/cpu/libgomp.h"

namespace tofrom::cpu_device {

struct Queue;

Queue* create_queue(int device);
void destroy_queue(Queue* queue);

void enqueue_transfer(Queue& queue, const Transfer& transfer);
void enqueue_kernel(Queue& queue, KernelFunction kernel, void** arguments, std::size_t count);
void enqueue_callback(Queue& queue, void (*callback)(void*), void* data);
/// Holds back later work on `queue` until what `other` has now is done.
void enqueue_wait(Queue& queue, Queue& other);

void finish_queue(Queue& queue);
void finish_queues(int device);

/// Frees a block once the work that is now queued, and may use it, is done.
void retire_block(int device, void* block);

}  // namespace tofrom::cpu_device
