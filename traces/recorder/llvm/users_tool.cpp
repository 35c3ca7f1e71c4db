#include "traces/recorder/llvm/users_tool.h"

#include <dlfcn.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "traces/recorder/loader.h"

namespace tofrom::recorder {
namespace {

constinit ompt::Lookup runtime_lookup = nullptr;
constinit bool tool_is_active = false;

bool is_relayed(int event) {
  return event == ompt::target_data_op || event == ompt::target_data_op_emi ||
         event == ompt::target_submit || event == ompt::target_submit_emi ||
         event == ompt::device_initialize;
}

int set_callback(int event, ompt::Function callback) {
  if (event >= 0 && event < ompt::event_limit) users_callbacks[event] = callback;
  if (is_relayed(event)) return ompt::set_always;
  return reinterpret_cast<ompt::SetCallback*>(runtime_lookup("ompt_set_callback"))(event, callback);
}

int get_callback(int event, ompt::Function* callback) {
  if (!is_relayed(event)) {
    return reinterpret_cast<ompt::GetCallback*>(runtime_lookup("ompt_get_callback"))(event,
                                                                                     callback);
  }
  if (users_callbacks[event] == nullptr) return 0;
  *callback = users_callbacks[event];
  return 1;
}

ompt::Function users_lookup(const char* name) {
  if (std::strcmp(name, "ompt_set_callback") == 0)
    return reinterpret_cast<ompt::Function>(&set_callback);
  if (std::strcmp(name, "ompt_get_callback") == 0)
    return reinterpret_cast<ompt::Function>(&get_callback);
  return runtime_lookup(name);
}

}  // namespace

// In libomp's order: the process itself, OMP_TOOL_LIBRARIES, then its race detector.
ompt::Tool* start_users_tool(unsigned openmp_version, const char* runtime_version) {
  const auto start = [&](void* function) {
    if (function == nullptr) return static_cast<ompt::Tool*>(nullptr);
    return reinterpret_cast<ompt::StartTool*>(function)(openmp_version, runtime_version);
  };
  const auto start_library = [&](const char* path) {
    void* library = dlopen(path, RTLD_LAZY);
    if (library == nullptr) return static_cast<ompt::Tool*>(nullptr);
    ompt::Tool* tool = start(dlsym(library, "ompt_start_tool"));
    if (tool == nullptr) dlclose(library);
    return tool;
  };

  void* first = dlsym(RTLD_DEFAULT, "ompt_start_tool");
  ompt::Tool* tool = start(is_recorders_own(first) ? find_real("ompt_start_tool") : first);
  const char* list = std::getenv("OMP_TOOL_LIBRARIES");
  while (tool == nullptr && list != nullptr && *list != '\0') {
    const std::size_t length = std::strcspn(list, ":");
    char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s", static_cast<int>(length), list);
    if (length != 0) tool = start_library(path);
    list += length + (list[length] == ':' ? 1 : 0);
  }
  if (tool == nullptr) tool = start_library("libarcher.so");
  dlerror();
  return tool;
}

void initialize_users_tool(ompt::Tool& tool, ompt::Lookup lookup, int host_device_number) {
  runtime_lookup = lookup;
  tool_is_active = tool.initialize(&users_lookup, host_device_number, &tool.data) != 0;
  if (tool_is_active) return;
  // A tool that declines gets no callbacks, whatever it has registered.
  for (int event = 0; event < ompt::event_limit; ++event) {
    if (users_callbacks[event] != nullptr) set_callback(event, nullptr);
  }
}

void finalize_users_tool(ompt::Tool& tool) {
  if (tool_is_active && tool.finalize != nullptr) tool.finalize(&tool.data);
}

}  // namespace tofrom::recorder
