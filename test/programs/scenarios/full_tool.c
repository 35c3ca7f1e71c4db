// An OMPT tool that prints all that it is given, built on the real omp-tools.h. TOOL_MODE is
// `plain` for the callbacks of OpenMP 5.0, `trace` for buffers, `host` for the host's events,
// `data` to read what is uploaded, `lines` to look code addresses up, `leave` to detach after one
// directive, or a way to fail.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAY(format, ...) printf("tool: " format "\n", __VA_ARGS__)

static ompt_get_record_ompt_t get_record;
static ompt_advance_buffer_cursor_t advance;
static ompt_finalize_tool_t finalize_tool;
static _Thread_local int depth;

static int is_mode(const char* name) {
  const char* mode = getenv("TOOL_MODE");
  return mode != NULL && strcmp(mode, name) == 0;
}

static void say_operation(const char* what, int type, void* from, int from_device, void* to,
                          int to_device, size_t bytes) {
  SAY("%s %d %zu devices %d %d at %p %p", what, type, bytes, from_device, to_device, from, to);
}

static void on_data(ompt_id_t target, ompt_id_t id, ompt_target_data_op_t type, void* from,
                    int from_device, void* to, int to_device, size_t bytes, const void* code) {
  say_operation(id == 0 ? "unnumbered" : "plain", type, from, from_device, to, to_device, bytes);
}

static void on_data_emi(ompt_scope_endpoint_t endpoint, ompt_data_t* task, ompt_data_t* target,
                        ompt_id_t* id, ompt_target_data_op_t type, void* from, int from_device,
                        void* to, int to_device, size_t bytes, const void* code) {
  if (is_mode("crash")) abort();
  if (!is_mode("data")) {
    say_operation(endpoint == ompt_scope_begin ? "begin" : "end", type, from, from_device, to,
                  to_device, bytes);
  } else if (endpoint == ompt_scope_end && type == ompt_target_data_transfer_to_device) {
    unsigned long hash = 0;
    for (size_t i = 0; i < bytes; ++i) hash = hash * 257 + ((unsigned char*)from)[i];
    SAY("data %lx", hash);
  }
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t* task, ompt_id_t id, const void* code) {
  depth += endpoint == ompt_scope_begin ? 1 : -1;
  SAY("target %d %d on %d, depth %d", kind, endpoint, device, depth);
  if (is_mode("leave") && endpoint == ompt_scope_end) finalize_tool();
  Dl_info module;
  if (!is_mode("lines") || endpoint != ompt_scope_begin || !dladdr(code, &module)) return;
  char command[8192];
  snprintf(command, sizeof command, "addr2line -f -p -e '%s' %tx", module.dli_fname,
           (const char*)code - (const char*)module.dli_fbase - 1);
  if (system(command) != 0) abort();  // NOLINT(bugprone-command-processor)
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t* task, ompt_data_t* target_task, ompt_data_t* target,
                          const void* code) {
  if (endpoint == ompt_scope_begin) target->value = kind;
  if (target->value != kind) abort();
  on_target(kind, endpoint, device, task, target->value, code);
}

static void on_submit(ompt_id_t target, ompt_id_t id, unsigned teams) { SAY("submit %u", teams); }

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t* target, ompt_id_t* id,
                          unsigned teams) {
  SAY("submit %u %d", teams, endpoint);
}

static void on_request(int device, ompt_buffer_t** buffer, size_t* bytes) {
  *bytes = 3 * sizeof(ompt_record_ompt_t) + 10;
  *buffer = malloc(*bytes);
}

static void on_complete(int device, ompt_buffer_t* buffer, size_t bytes, ompt_buffer_cursor_t at,
                        int is_owned) {
  do {
    const ompt_record_ompt_t* all = get_record(buffer, at);
    const ompt_record_target_data_op_t* data = &all->record.target_data_op;
    const ompt_record_target_t* target = &all->record.target;
    if (all->type == ompt_callback_target_data_op && data->end_time >= all->time) {
      say_operation("end", data->optype, data->src_addr, data->src_device_num, data->dest_addr,
                    data->dest_device_num, data->bytes);
    } else if (all->type == ompt_callback_target) {
      SAY("target %d %d on %d, depth %d", target->kind, target->endpoint, target->device_num,
          target->endpoint == ompt_scope_begin);
    } else if (all->type == ompt_callback_target_submit) {
      SAY("submit %u 2", all->record.target_kernel.requested_num_teams);
    }
  } while (advance(NULL, buffer, bytes, at, &at));
  if (is_owned) free(buffer);
}

static void on_device(int device, const char* type, ompt_device_t* handle,
                      ompt_function_lookup_t lookup, const char* documentation) {
  SAY("initialize %d", device);
  if (!is_mode("trace")) return;
  get_record = (ompt_get_record_ompt_t)lookup("ompt_get_record_ompt");
  advance = (ompt_advance_buffer_cursor_t)lookup("ompt_advance_buffer_cursor");
  ((ompt_set_trace_ompt_t)lookup("ompt_set_trace_ompt"))(handle, 1, 0);
  ((ompt_start_trace_t)lookup("ompt_start_trace"))(handle, on_request, on_complete);
}

static void on_finalize(int device) { SAY("finalize %d", device); }
static void on_load(int device) { SAY("load %d", device); }
static void on_unload(int device) { SAY("unload %d", device); }
static void on_thread(ompt_thread_t type, ompt_data_t* data) { SAY("thread %d", type); }
static void on_thread_end(ompt_data_t* data) { SAY("thread %s", "end"); }

static void on_task(ompt_data_t* parent, const ompt_frame_t* frame, ompt_data_t* task, int flags) {
  SAY("task %d", (flags & ompt_task_target) != 0);
}

static void on_schedule(ompt_data_t* prior, ompt_task_status_t status) {
  SAY("schedule %d", status);
}

static void on_parallel(ompt_data_t* task, const ompt_frame_t* frame, ompt_data_t* parallel,
                        unsigned size, int flags) {
  SAY("parallel %u, league %d", size, (flags & ompt_parallel_league) != 0);
}

static void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, ompt_data_t* parallel,
                    ompt_data_t* task, uint64_t count) {
  SAY("work %d %d %d", type == ompt_work_distribute, endpoint, (int)count);
}

static void on_sync(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint) {
  SAY("sync %d %d", kind == ompt_sync_region_taskwait, endpoint);
}

static int initialize(ompt_function_lookup_t lookup, int host, ompt_data_t* data) {
  const ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
#define SET(event, callback) set(ompt_callback_##event, (ompt_callback_t)(callback))
#define NEED(name) \
  if (lookup(#name) == NULL) abort();
  FOREACH_OMPT_INQUIRY_FN(NEED)
  SET(device_initialize, on_device);
  SET(device_finalize, on_finalize);
  SET(device_load, on_load);
  if (is_mode("host")) {
    SAY("never %d %d", SET(mutex_acquire, abort) == ompt_set_never,
        SET(target_map_emi, abort) == ompt_set_never);
    SET(device_unload, on_unload);
    SET(thread_begin, on_thread);
    SET(thread_end, on_thread_end);
    SET(task_create, on_task);
    SET(task_schedule, on_schedule);
    SET(parallel_begin, on_parallel);
    SET(work, on_work);
    SET(sync_region, on_sync);
  } else if (is_mode("leave")) {
    finalize_tool = (ompt_finalize_tool_t)lookup("ompt_finalize_tool");
    SET(target, on_target);
    SET(thread_end, on_thread_end);
  } else if (is_mode("plain")) {
    SET(target, on_target);
    SET(target_data_op, on_data);
    SET(target_submit, on_submit);
  } else if (!is_mode("trace")) {
    SET(target_emi, on_target_emi);
    SET(target_data_op_emi, on_data_emi);
    SET(target_submit_emi, on_submit_emi);
  }
  return !is_mode("decline");
}

static void finalize(ompt_data_t* data) { SAY("the %s", "end"); }

ompt_start_tool_result_t* ompt_start_tool(unsigned omp_version, const char* runtime_version) {
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  setlinebuf(stdout);
  return &tool;
}
