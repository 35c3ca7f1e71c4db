// The strings have the forms that Clang 22, Flang 22 and libomptarget 22 give them.
#include "traces/llvm_decoder.h"

#include <gtest/gtest.h>

namespace tofrom::llvm {
namespace {

TEST(LlvmDecoder, TypeWordGivesTypeParentAndUnknownBits) {
  Item item;
  decode_type(0x0003'1000'0000'6813, item);
  EXPECT_EQ(item.type, MapType::to | MapType::from | MapType::pointer_and_object | MapType::hold |
                           MapType::attach | MapType::strided);
  EXPECT_EQ(item.member_of, 3U);
  EXPECT_EQ(item.native_bits, 0x800U);

  Item variable;
  decode_entry_flags(0x29, variable);
  EXPECT_EQ(variable.type, MapType::link | MapType::indirect | MapType::vtable);
}

TEST(LlvmDecoder, LocationLeavesOutWhatTheCompilerDidNotKnow) {
  EXPECT_EQ(decode_location(";src/heat.c;main;12;3;;"), (Symbol{"main", "src/heat.c", 12, 3}));
  EXPECT_EQ(decode_location(";unknown;unknown;0;0;;"), Symbol{});
  EXPECT_EQ(decode_location(";FIRModule;_QQmain;7;9;;").file, "");
  for (const char* broken : {"", ";", ";;;;;;", "heat.c", ";a;b;;"}) {
    EXPECT_EQ(decode_location(broken), Symbol{}) << broken;
  }
}

TEST(LlvmDecoder, ClangPutsTheExpressionFirst) {
  EXPECT_EQ(decode_name(";a[0:n];heat.c;8;11;;"), (Symbol{"a[0:n]", "heat.c", 8, 11}));
  EXPECT_EQ(decode_name(";s.p[0:n];/src/heat.c;8;11;;"),
            (Symbol{"s.p[0:n]", "/src/heat.c", 8, 11}));
  EXPECT_EQ(decode_name(";unknown;unknown;0;0;;"), Symbol{});
}

TEST(LlvmDecoder, ClangsMemberInAFileWithNoSuffixIsNotTakenForFlangs) {
  EXPECT_EQ(decode_name(";s.p[0:n];/usr/include/eigen3/Eigen/Core;8;11;;"),
            (Symbol{"s.p[0:n]", "/usr/include/eigen3/Eigen/Core", 8, 11}));
}

TEST(LlvmDecoder, ExpressionMayHoldSemicolons) {
  EXPECT_EQ(decode_name(";a[0:count(';')];heat.c;8;11;;"),
            (Symbol{"a[0:count(';')]", "heat.c", 8, 11}));
}

TEST(LlvmDecoder, FlangPutsTheFileFirst) {
  EXPECT_EQ(decode_name(";/src/heat.f90;grid%u;8;11;;"),
            (Symbol{"grid%u", "/src/heat.f90", 8, 11}));
  EXPECT_EQ(decode_name(";heat.f90;u(1:n);8;11;;"), (Symbol{"u(1:n)", "heat.f90", 8, 11}));
}

TEST(LlvmDecoder, DeclaredVariablesGetTheirSourceNames) {
  EXPECT_EQ(decode_name("table").text, "table");
  EXPECT_EQ(decode_name("_ZN5space1xE").text, "space::x");
  EXPECT_EQ(decode_name("_QMgridEcells").text, "cells");
}

TEST(LlvmDecoder, KernelNameGivesFunctionAndLine) {
  EXPECT_EQ(decode_kernel_name("__omp_offloading_10302_2a4c1f_main_l12"), (Symbol{"main", "", 12}));
  EXPECT_EQ(decode_kernel_name("__omp_offloading_fd00_9b_inner_loop_l7_1"),
            (Symbol{"inner_loop", "", 7}));
  EXPECT_EQ(decode_kernel_name("main"), Symbol{});
}

TEST(LlvmDecoder, InfoLinesGiveChangesOfCounts) {
  const auto count = [](Counts counts) {
    return Operation{OperationKind::count, 1, {Address{0x7ffc10}, 64}, Address{0x55a0f0}, counts};
  };
  EXPECT_EQ(decode_count_message(
                1,
                "Creating new map entry with HstPtrBase=0x00000000007ffc00, "
                "HstPtrBegin=0x00000000007ffc10, TgtAllocBegin=0x000000000055a0e0, "
                "TgtPtrBegin=0x000000000055a0f0, Size=64, DynRefCount=1, HoldRefCount=0, "
                "Name=a[0:(Size=3)]\n"),
            count({1, 0}));
  const std::string found =
      "Mapping exists with HstPtrBegin=0x00000000007ffc10, TgtPtrBegin=0x000000000055a0f0, "
      "Size=64, ";
  EXPECT_EQ(decode_count_message(1, found + "DynRefCount=INF, HoldRefCount=2 (decremented)\n"),
            count({Counts::infinite, 2}));
  EXPECT_FALSE(
      decode_count_message(1, found + "DynRefCount=1 (update suppressed), HoldRefCount=0\n"));
  EXPECT_FALSE(decode_count_message(1, found));
}

TEST(LlvmDecoder, LibraryPathGivesTheRelease) {
  EXPECT_EQ(runtime_of_library("/usr/lib/llvm-22/lib/libomptarget.so.22.1"), "llvm-22");
  EXPECT_EQ(runtime_of_library("/opt/llvm-20/libomptarget.so.21.0git"), "llvm-21");
  EXPECT_EQ(runtime_of_library("/usr/lib/llvm-14/lib/libomptarget.so"), "llvm-14");
  EXPECT_EQ(runtime_of_library("/usr/lib64/llvm14/lib/libomptarget.so"), "llvm-14");
  EXPECT_EQ(runtime_of_library("/opt/rocm/llvm/lib/libomptarget.so"), "llvm");
}

}  // namespace
}  // namespace tofrom::llvm
