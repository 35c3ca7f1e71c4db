// What the recorder asks of the dynamic loader.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace tofrom::recorder {

/// The function that the program would have called without the recorder, or null. Finds it in
/// libraries loaded with RTLD_LOCAL too, as Python loads its extensions.
void* find_real(const char* symbol);

/// `find_real`, looked up on first use.
template <class Function>
class Real {
 public:
  constexpr explicit Real(const char* symbol) : symbol_(symbol) {}

  Function* get() {
    void* function = function_.load(std::memory_order_acquire);
    if (function == nullptr) [[unlikely]] {
      function = find_real(symbol_);
      function_.store(function, std::memory_order_release);
    }
    return reinterpret_cast<Function*>(function);
  }

 private:
  const char* symbol_;
  std::atomic<void*> function_{nullptr};
};

/// The Real for the hook called `name`.
#define TOFROM_REAL(name)                                                   \
  [] {                                                                      \
    static constinit ::tofrom::recorder::Real<decltype(name)> found{#name}; \
    return found.get();                                                     \
  }()

/// Looks `symbol` up in the library that holds `function` and in those that it needs.
void* find_beside(const void* function, const char* symbol);

struct Module {
  /// Empty for the program itself, null if there is no module.
  const char* path = nullptr;
  std::uint64_t load_bias = 0;
};

Module module_holding(const void* address);

/// The SONAME of the library that holds `address`, or null.
const char* own_name_of(const void* address);

/// From the first to the last writable address of the module that holds `address`.
std::pair<std::uint64_t, std::uint64_t> variables_beside(const void* address);

bool is_recorders_own(const void* function);

/// Sends the calls to `symbol` to `replacement`, in the loaded libraries whose file name starts
/// with `library` and nowhere else: a library's plugins are not meant unless they are named.
void redirect_import(const char* library, const char* symbol, void* replacement);

}  // namespace tofrom::recorder
