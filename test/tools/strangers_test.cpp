// A trace is only data, and a failure costs no earlier output.
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

/// Each `@` becomes controls of every kind, and the start of another line.
std::string with_awkward_strings(const char* trace) {
  return absl::StrReplaceAll(
      trace, {{"@", R"(\033[2J\007\177\302\233\233\342\200\256\r\nINJECTED </script>*/\"\\)"}});
}

const std::string awkward_calls = with_awkward_strings(R"(
enter at="@.c:3" in="@"
  item "a@" 0x1000 64 to declared="@.c:1"
  item "s@" 0x3000 8 to
kernel at="@.c:4" in="@"
  item "a@" 0x1000 64 tofrom argument
  item "s@" 0x2000 64 tofrom
  item "s@.p" 0x2000 8 attach base=0x3000 pointer=0x2000
update at="@" offset=16
  item "b@" 0x5000 8 to present
end how=killed code=6
done
)");

class Stranger : public CommandTest {
 protected:
  void write_trace(const char* name, const char* process) {
    write_file(folder_ / name, "tofrom trace 1\n" + with_awkward_strings(process) + awkward_calls);
  }

  static void expect_inert(const std::string& text) {
    EXPECT_EQ(text.find_first_of("\033\007\177\233\r"), std::string::npos);
    EXPECT_THAT(text, Not(HasSubstr("\342\200\256")));
    EXPECT_THAT(text, Not(HasSubstr("\nINJECTED")));
  }
};

TEST_F(Stranger, NoCommandPrintsAControlCode) {
  write_trace("calls", R"(process runtime="llvm-22.0.@" program="@" host="@" library="@" rank="@" )"
                       R"(pid=1 truth=operations env.X="@")");
  write_trace("import", R"(process log="@" log-error="@")");
  write_trace("unknown", R"(process runtime="@")");
  for (const std::string trace : {"calls", "import", "unknown"}) {
    for (const Words& command : std::vector<Words>{
             {"replay", trace, "--events", "--table"},
             {"replay", trace, "--json"},
             {"check", trace, "--notes"},
             {"check", trace, "--sarif", "-"},
             {"explain", trace, "absent"},
             {"whatif", trace},
             {"diff", trace, "--against", "gcc-12"},
             {"diff", trace, "calls", "--junit", "-"},
             {"reduce", trace, "--finding", "-o", "-"},
             {"report", trace, "--format", "perfetto", "-o", "-"},
             {"convert", trace, "--format", "text", "-o", "-"},
         }) {
      SCOPED_TRACE(fmt::format("{}", fmt::join(command, " ")));
      const Outcome outcome = run_tofrom(command);
      EXPECT_LE(outcome.status, 2);
      expect_inert(outcome.out + outcome.err);
      if (trace == "unknown") break;
    }
  }
}

TEST_F(Stranger, NoLinkOrZeroByteLeadsToAnotherFile) {
  write_file(folder_ / "profile", "export KEY=secret $ACCOUNT\n");
  fs::create_symlink("profile", folder_ / "link.c");
  for (const char* file : {"link.c", R"(profile\0.c)"}) {
    write_file(
        folder_ / "trace",
        fmt::format("tofrom trace 1\nupdate at=\"{}:1\"\n item a 0x1000 8 to present\n", file));
    EXPECT_THAT(run_tofrom({"check", "trace"}).out,
                testing::AllOf(HasSubstr("[not-present]"), Not(HasSubstr("secret"))));
  }
}

TEST_F(Stranger, WorkPastALimitIsRefused) {
  write_file(folder_ / "pieces",
             "tofrom trace 1\nenter\n item a 0x1000 0x40000000 to\n"
             "update\n item a 0x1000 8 to strided words=0,2,16,0,1,8\n"
             " item a 0x1000 8 to strided words=0,67108863,16,0,1,8\n");
  for (const char* command : {"replay", "check", "whatif"})
    expect_refusal({command, "pieces"}, "more than 2^26 pieces");
  write_file(folder_ / "owed",
             "tofrom trace 1\nprocess truth=operations\ncopy nowait source-device=host\n"
             " item - 0x9000 8 words=0,3000000,3000000,0,1,2\n"
             " item - 0x1000 8 words=0,3000000,3000000,0,1,2\n");
  expect_refusal({"replay", "owed"}, "more than 2^21 asynchronous");
  std::string forks = "tofrom trace 1\n";
  for (int i = 1; i <= 4097; ++i) forks += fmt::format("fork handle={}\n", i);
  write_file(folder_ / "forks", forks);
  expect_refusal({"replay", "forks"}, "event 4097: more than 4,096 forks");
}

using Output = Stranger;

TEST_F(Output, FullDiskLeavesTheEarlierFileAndNoOther) {
  write_trace("trace", "process");
  fs::create_directory(folder_ / "kept");
  file_size_limit_ = 200;
  for (const Words& command : std::vector<Words>{
           {"convert", "trace", "-o"},
           {"import", TOFROM_SOURCE_DIR "/test/samples/info.log", "-o"},
           {"report", "trace", "-o"},
           {"reduce", "trace", "--finding", "-o"},
           {"check", "trace", "--sarif"},
           {"diff", "trace", "--against", "gcc-12", "--junit"},
       }) {
    SCOPED_TRACE(command.front());
    write_file(folder_ / "kept/file", "earlier");
    const Outcome outcome =
        run(Words{"sh", "-c", "trap '' XFSZ; exec \"$@\" >/dev/null", "sh", TOFROM_COMMAND} +
            command + Words{"kept/file"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write kept/file: "));
    EXPECT_EQ(read_file(folder_ / "kept/file"), "earlier");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_ / "kept"), {}), 1);
  }
}

TEST_F(Output, PrivateFileStaysPrivate) {
  write_trace("trace", "process");
  write_file(folder_ / "file", "earlier");
  fs::permissions(folder_ / "file", fs::perms::owner_read | fs::perms::owner_write);
  ASSERT_EQ(run_tofrom({"convert", "trace", "-o", "file"}).status, 0);
  EXPECT_EQ(fs::status(folder_ / "file").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Output, StandardOutputByItsPathIsNotReplaced) {
  write_trace("trace", "process");
  write_file(folder_ / "log", "earlier\n");
  run({"sh", "-c", "\"$0\" convert trace --format text -o /dev/stdout >>log", TOFROM_COMMAND});
  EXPECT_THAT(read_file(folder_ / "log"), testing::StartsWith("earlier\ntofrom trace 1\n"));
}

}  // namespace
}  // namespace tofrom::command_test
