#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "traces/llvm_abi.h"
#include "traces/runner/runner.h"

namespace tofrom::runner {

/// Every entry point takes only integers and pointers, and ignores any that are left over.
using AnyFunction = std::uint64_t(...);

/// A call in progress, with the arrays that the runtime is given.
class Call {
 public:
  explicit Call(rerun::Step& its_step);
  Call(const Call&) = delete;
  ~Call() { innermost = outer_; }

  /// Looks the functions up, once for all processes.
  static void prepare(void* kernel);

  void make();
  void push_components(void* handle, const char* name) const;

  static inline thread_local Call* innermost = nullptr;
  rerun::Step& step;

 private:
  /// The name tells a mapper which item it is called for.
  using Name = std::array<char, 24>;

  std::uint64_t resolve(const rerun::Operand& operand) const;
  std::span<const rerun::ListItem> components_of(std::uint64_t index) const;
  std::uint64_t add_iterator();
  void forward();
  void forward_as_task();

  Call* outer_ = std::exchange(innermost, this);
  std::vector<std::uint64_t> bases_, begins_, sizes_, types_, names_, mappers_;
  std::vector<Name> name_texts_;
  std::vector<std::vector<std::uint64_t>> iterators_;
  std::vector<std::uint16_t> kinds_;
  std::vector<std::uint8_t> narrow_kinds_;
  /// With room for the fields that later releases have.
  struct {
    llvm::KernelArguments common;
    std::uint32_t teams[3], threads[3], later[10];
  } kernel_arguments_{};
};

}  // namespace tofrom::runner
