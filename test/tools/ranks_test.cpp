// Jobs of many ranks: under Open MPI and MPICH, under a stand-in for srun, and as text traces.
#include <unistd.h>

#include <algorithm>
#include <set>

#include "test/support/command_fixture.h"

namespace tofrom::command_test {
namespace {

using testing::ElementsAre;

class Ranks : public ProgramTest {
 protected:
  /// On this machine alone.
  static Words mpirun(int tasks) {
    Words words{"mpirun",
                "--oversubscribe",
                "--mca",
                "btl",
                "self,vader",
                "--mca",
                "pml",
                "ob1",
                "--mca",
                "oob_tcp_if_include",
                "lo",
                "--mca",
                "odls_base_sigkill_timeout",
                "0",
                "-n",
                std::to_string(tasks)};
    if (geteuid() == 0) words.emplace_back("--allow-run-as-root");
    return words;
  }

  /// MPICH's launcher. With two hosts, each has a proxy of its own on this machine.
  static Words hydra(int tasks, const char* hosts = "localhost") {
    return {"mpiexec.hydra",      "-launcher", "fork", "-iface", "lo", "-hosts", hosts, "-n",
            std::to_string(tasks)};
  }

  /// Starts those tasks of a new step of `size`, all at once, with the variables that srun sets.
  Outcome srun(int size, const std::string& tasks, const Words& arguments) {
    const char* script = R"(
      for task in $0; do SLURM_PROCID=$task "$@" & pids="$pids $!"; done
      for pid in $pids; do wait $pid || status=$?; done
      exit ${status:-0})";
    return run(Words{"sh", "-c", script, tasks, TOFROM_COMMAND} + arguments, step_of(size));
  }

  Words step_of(int size) {
    return {"SLURM_JOB_ID=7", "SLURM_STEP_ID=" + std::to_string(steps_++),
            "SLURM_NTASKS=" + std::to_string(size), "SLURM_STEP_NUM_TASKS=" + std::to_string(size)};
  }

  /// The program makes two calls, and `calls` more.
  Outcome record_step(int size, const std::string& tasks, int calls) {
    return srun(
        size, tasks,
        {"record", "-o", "run", "--", program("scenarios/deaths"), "none", std::to_string(calls)});
  }

  std::set<std::string> names_in(const std::string& folder) {
    std::set<std::string> names;
    for (const fs::path& path : fs::directory_iterator(folder_ / folder)) {
      if (!path.filename().string().starts_with("std")) names.insert(path.filename());
    }
    return names;
  }

  Json json_of(const Words& arguments) {
    return Json::parse(run_tofrom(arguments + Words{"--json"}).out);
  }

  /// Of 8 ranks, all but 0 upload `w` 12 times for nothing, and rank 5's is 10 times as large. Rank
  /// 6 also maps more of `a` than is present, at which the runtime aborts.
  void write_job(const std::string& name, int uploads_of_rank_2 = 12) {
    std::string text = "tofrom trace 1\n";
    for (int rank = 0; rank < 8; ++rank) {
      text += "process ranks=8 rank=" + std::to_string(rank) + '\n';
      if (rank % 2 != 0) text += "enter at=job.c:1\nitem odd 0x10 8 to\n";
      text += "enter at=job.c:2\nitem a 0x100 64 to\n";
      for (int i = 0; rank != 0 && i < (rank == 2 ? uploads_of_rank_2 : 12); ++i) {
        text += std::string("kernel at=job.c:3\nitem w 0x100000 ") +
                (rank == 5 ? "81920" : "8192") + " to\n";
      }
      text += rank == 6 ? "enter at=job.c:4\nitem a 0x100 128 to\n"
                        : "exit at=job.c:5\nitem a 0x100 64 from\n";
    }
    write_file(folder_ / name, text);
  }

  static Json finding_at(const Json& checked, int line) {
    for (const Json& finding : checked.at("findings")) {
      if (finding.at("line") == line) return finding;
    }
    ADD_FAILURE() << "no finding at line " << line << " in " << checked;
    return {};
  }

  const Words questions_[5] = {{"replay", "job"},
                               {"check", "job"},
                               {"explain", "job", "w"},
                               {"whatif", "job"},
                               {"diff", "job", "other"}};

 private:
  int steps_ = 0;
};

TEST_F(Ranks, MpiProgramVerifiesAndItsSpreadAnalysisIsTheSame) {
  const Words halo{program("scenarios/halo"), "big", "2"};
  const Outcome recorded =
      run(mpirun(4) + Words{TOFROM_COMMAND, "record", "-o", "run", "--"} + halo);
  ASSERT_EQ(recorded.status, 0) << recorded.err;
  EXPECT_THAT(names_in("run"), ElementsAre("rank-0.trace", "rank-1.trace", "rank-2.trace",
                                           "rank-3.trace", "tofrom-recording"));
  const Json replayed = verify();
  EXPECT_EQ(replayed["complete"], true);
  // The strip goes up once, and the weights at each of 12 steps.
  EXPECT_EQ(replayed["totals"]["to_device"]["bytes"], (1 + 12) * (3 + 16) * 1024 * 8);
  EXPECT_EQ(replayed["by_rank"]["moved_bytes"]["outliers"][0]["rank"], 2);

  const Outcome alone = run_tofrom({"check", "run"});
  EXPECT_THAT(alone.out, HasSubstr("(on all 4 ranks)"));
  EXPECT_EQ(run(mpirun(3) + Words{TOFROM_COMMAND, "check", "run"}).out, alone.out);
  EXPECT_THAT(names_in("."), ElementsAre("run"));

  ASSERT_EQ(run_tofrom(Words{"record", "-o", "around", "--"} + mpirun(4) + halo).status, 0);
  EXPECT_EQ(verify("around")["lines"], replayed["lines"]);
}

TEST_F(Ranks, CheckRunsAnMpiProgramFromEitherSideOfTheLauncher) {
  const Words halo{program("scenarios/halo"), "stale", "1"};
  const Words check{TOFROM_COMMAND, "check", "--json", "--"};
  for (const Words& command : {mpirun(2) + check + halo, check + mpirun(2) + halo}) {
    const Outcome checked = run(command);
    EXPECT_EQ(checked.status, 1) << checked.err;
    const Json worst = Json::parse(checked.out).at("findings").at(0);
    EXPECT_EQ(worst["variable"], "strip");
    EXPECT_EQ(worst["ranks"]["list"], "1");
    EXPECT_THAT(names_in("."), ElementsAre());
  }
}

TEST_F(Ranks, HydraJobsRecordFromEitherSideAndSpread) {
  const Words app{program("scenarios/deaths"), "none", "5"};
  const Words record{TOFROM_COMMAND, "record", "-o", "run", "--"};
  const Words two_hosts = hydra(3, "localhost,127.0.0.1");
  for (const Words& command : {record + hydra(3) + app, two_hosts + record + app,
                               hydra(3) + Words{"-pmi-port"} + record + app}) {
    fs::remove_all(folder_ / "run");
    ASSERT_EQ(run(command).status, 0);
    EXPECT_EQ(replay()["calls"], 3 * 7);
    EXPECT_EQ(replay()["ranks"]["list"], "0-2");
  }
  EXPECT_EQ(run(two_hosts + Words{TOFROM_COMMAND, "check", "run", "--wait", "1000"}).out,
            run_tofrom({"check", "run"}).out);
  EXPECT_THAT(names_in("."), ElementsAre("run"));
}

TEST_F(Ranks, JobsWithNoNameDoNotMix) {
  // Only the rank that is its first argument gets as far as to record. Rank 0 waits for the end of
  // its input, since Hydra dies of SIGPIPE if it sends that to a rank which has gone.
  const Words one_rank{"sh", "-c",
                       R"([ $PMI_RANK != 0 ] || cat
                          [ $PMI_RANK != $2 ] || exec "$0" record -o run -- "$1" none 5)",
                       TOFROM_COMMAND, program("scenarios/deaths")};
  const Words plain{"sh", "-c", R"(for rank in 0 1; do PMI_SIZE=2 PMI_RANK=$rank "$@"; done)",
                    "sh"};
  for (const Words& launcher : {hydra(2), hydra(2, "localhost,127.0.0.1"), plain}) {
    for (const char* rank : {"0", "1"})
      ASSERT_EQ(run(launcher + one_rank + Words{rank}, {"SLURM_RESTART_COUNT=1"}).status, 0);
    EXPECT_EQ(replay()["ranks"]["list"], "0");
    EXPECT_EQ(replay("run.new1")["ranks"]["list"], "1");
    for (const char* name : {"run", "run.new1"}) fs::remove_all(folder_ / name);
  }
  for (const char* rank : {"0", "1"}) run(plain + one_rank + Words{rank}, {"TOFROM_JOB=one"});
  EXPECT_EQ(replay()["ranks"]["list"], "0-1");
}

TEST_F(Ranks, CheckLeavesNothingBehindAndRemovesNothingElse) {
  const Words check{TOFROM_COMMAND, "check", "--"};
  // Hydra answers a failure with SIGKILL.
  const Outcome crashed =
      run(hydra(3) + check +
          Words{"sh", "-c", R"([ $PMI_RANK = 1 ] || exec sleep 100; kill -KILL $PPID)"});
  EXPECT_NE(crashed.status, 0);
  EXPECT_THAT(names_in("."), ElementsAre());

  const Words job = step_of(2) + Words{"SLURM_PROCID=0"};
  run(check + Words{"sh", "-c", "cd tofrom-check-* && echo mine >notes && kill -KILL $PPID"}, job);
  EXPECT_THAT(run(check + Words{"./absent"}, job).err, HasSubstr("cannot run ./absent"));
  ASSERT_EQ(names_in(".").size(), 1);
  EXPECT_THAT(names_in(*names_in(".").begin()), ElementsAre("notes"));
}

TEST_F(Ranks, CheckFailsIfAnyRankWasNotWhollyRecorded) {
  const char* script =
      R"("$0" none 1; [ $SLURM_PROCID = 0 ] || TOFROM_RECORDING=absent "$0" none 1)";
  const Outcome checked =
      srun(2, "0 1", {"check", "--", "sh", "-c", script, program("scenarios/gcc_deaths")});
  EXPECT_THAT(checked.err, HasSubstr("rank 1: error: a process could not start its log"));
  EXPECT_EQ(checked.status, 2);
}

TEST_F(Ranks, CheckDoesNotPassARankThatFailsOrLacksItsDevice) {
  const auto check = [&](const char* script) {
    return srun(2, "0 1", {"check", "--", "sh", "-c", script, program("scenarios/gcc_deaths")});
  };
  const Outcome failed = check(R"("$0" none 1; exit $SLURM_PROCID)");
  EXPECT_EQ(failed.status, 2);
  EXPECT_THAT(failed.out, HasSubstr("sh exited with status 1"));
  const Outcome by_rank = check(R"(OMP_DEFAULT_DEVICE=$SLURM_PROCID "$0" none 1)");
  EXPECT_EQ(by_rank.status, 3);
  EXPECT_THAT(by_rank.out, HasSubstr("rank 1: every directive ran on the host"));
}

TEST_F(Ranks, JobThatRecordsTheSameFewRanksReplacesTheEarlier) {
  for (const int calls : {5, 10}) ASSERT_EQ(record_step(4, "1 3", calls).status, 0);
  EXPECT_EQ(replay()["calls"], 2 * 12);
  ASSERT_EQ(record_step(4, "3 2 1 0", 20).status, 0);
  EXPECT_EQ(replay("run")["complete"], true);
}

TEST_F(Ranks, LaterJobReplacesAnEarlierOnlyOnceItIsWhole) {
  ASSERT_EQ(record_step(3, "0 1 2", 5).status, 0);
  ASSERT_EQ(record_step(3, "0 2", 10).status, 0);
  EXPECT_EQ(replay()["calls"], 3 * 7);
  EXPECT_THAT(replay()["notes"].dump(), HasSubstr("run.new1"));
  // The rank that the second job lacks does not join it.
  ASSERT_EQ(record_step(2, "1 0", 20).status, 0);
  EXPECT_EQ(replay()["calls"], 2 * 22);
  EXPECT_THAT(names_in("run"), ElementsAre("rank-0.trace", "rank-1.trace", "tofrom-recording"));
  EXPECT_EQ(replay("run.new1")["missing_ranks"]["list"], "1");
  EXPECT_THAT(names_in("."), ElementsAre("run", "run.new1"));

  write_file(folder_ / "run/notes.txt", "mine");
  EXPECT_THAT(record_step(2, "0 1", 1).err, HasSubstr("it also holds notes.txt"));
  fs::remove(folder_ / "run/notes.txt");
  EXPECT_EQ(srun(2, "0", {"record", "-o", "run", "--", "./absent"}).status, 127);
  EXPECT_THAT(names_in("."), ElementsAre("run", "run.new1"));
  EXPECT_EQ(replay()["calls"], 2 * 22);
}

TEST_F(Ranks, JobThatOneRankBringsDownIsTheOneThatIsRead) {
  ASSERT_EQ(record_step(2, "0 1", 5).status, 0);
  run(mpirun(3) +
      Words{TOFROM_COMMAND, "record", "-o", "run", "--", program("scenarios/halo"), "crash", "1"});
  const Json replayed = replay();
  EXPECT_EQ(replayed["ranks"]["list"], "0-2");
  EXPECT_THAT(replayed["processes"][1]["ending"].dump(), HasSubstr("signal 6"));
  EXPECT_THAT(replayed["notes"].dump(), Not(HasSubstr("later run")));
  ASSERT_EQ(record_step(2, "0 1", 5).status, 0);
  EXPECT_THAT(names_in("."), ElementsAre("run"));
}

TEST_F(Ranks, MissingAndCutRanksAreNamedAndTheRestCount) {
  ASSERT_EQ(record_step(5, "0 1 2 3", 5).status, 0);
  fs::resize_file(folder_ / "run/rank-1.trace", 3);
  fs::resize_file(folder_ / "run/rank-2.trace", fs::file_size(folder_ / "run/rank-2.trace") - 80);
  for (const char* command : {"replay", "check", "whatif"}) {
    EXPECT_THAT(
        run_tofrom({command, "run"}).out,
        testing::AllOf(HasSubstr("rank 4 is missing"), HasSubstr("rank 1: the trace was cut"),
                       HasSubstr("rank 2: deaths has a trace that was cut")));
    EXPECT_EQ(json_of({command, "run"})["complete"], false);
  }
  EXPECT_GE(replay()["calls"], 2 * 7);
  EXPECT_EQ(replay("run", {"--rank", "3"})["complete"], true);
  expect_refusal({"check", "run", "--rank", "3-4"}, "has ranks 0-3, but not rank 4");
}

TEST_F(Ranks, ForkedAndIdleRanksAreWhole) {
  const char* script = R"([ "$SLURM_PROCID" = 0 ] || exec "$0" child)";
  ASSERT_EQ(srun(3, "0 1 2",
                 {"record", "-o", "run", "--", "sh", "-c", script, program("scenarios/processes")})
                .status,
            0);
  const Json replayed = verify();
  EXPECT_EQ(replayed["complete"], true);
  EXPECT_GE(replayed["processes"].size(), 4);
  EXPECT_EQ(replayed["lines"][0]["ranks"]["list"], "1-2");
  EXPECT_EQ(run_tofrom({"diff", "run", "run"}).status, 0);
}

TEST_F(Ranks, ResultsFoldAndOutliersShow) {
  write_job("job");
  const Json checked = json_of({"check", "job"});
  EXPECT_EQ(finding_at(checked, 4)["ranks"]["list"], "6");
  const Json waste = finding_at(checked, 3)["ranks"];
  EXPECT_EQ(waste["list"], "1-7");
  ASSERT_EQ(waste["outliers"].size(), 1);
  EXPECT_EQ(waste["outliers"][0],
            (Json{{"rank", 5}, {"amount", 10 * waste["typical"].get<int>()}}));
  EXPECT_THAT(run_tofrom({"check", "job"}).out, HasSubstr("(on 7 of 8 ranks)"));

  const Json replayed = replay("job");
  EXPECT_EQ(row_at(replayed, 3)["totals"]["to_device"]["bytes"], 12 * (6 + 10) * 8192);
  EXPECT_EQ(row_at(replayed, 1)["ranks"]["list"], "1,3,5,7");
  EXPECT_EQ(replayed["abort"]["line"], 4);
  EXPECT_THAT(run_tofrom({"replay", "job"}).out, HasSubstr("(event 14 of rank 6)"));

  const Json histories = json_of({"explain", "job", "a"})["histories"];
  ASSERT_EQ(histories.size(), 2);
  EXPECT_EQ(histories[0]["ranks"]["list"], "0-5,7");
  expect_refusal({"explain", "job", "b"}, "maps no variable 'b'");
  EXPECT_EQ(json_of({"whatif", "job", "--only", "w"})["baseline"]["seconds"],
            json_of({"whatif", "job", "--rank", "5"})["baseline"]["seconds"]);
  expect_refusal({"whatif", "job", "--only", "w,b"}, "maps no variable 'b'");

  write_job("other", 20);
  EXPECT_EQ(json_of({"diff", "job", "other"})["differences"][0]["ranks"]["list"], "2");
}

TEST_F(Ranks, TasksAndMergeGiveWhatOneProcessGives) {
  write_job("job");
  write_job("other", 20);
  for (const Words& question : questions_) {
    const Outcome alone = run_tofrom(question + Words{"--json"});
    const Outcome spread = srun(3, "0 1 2", question + Words{"--json"});
    EXPECT_EQ(spread.out, alone.out);
    EXPECT_EQ(spread.status, alone.status);
    EXPECT_EQ(srun(2, "0 1", question + Words{"--parts", "parts"}).out, "");
    const Outcome merged = run_tofrom({"merge", "parts", "--json"});
    EXPECT_EQ(merged.out, alone.out) << merged.err;
    EXPECT_EQ(merged.status, alone.status);
  }
  EXPECT_THAT(names_in("."), ElementsAre("job", "other", "parts"));
}

TEST_F(Ranks, EveryOtherCommandAnswersOnceInAJob) {
  write_job("job");
  fs::create_directory(folder_ / "site");
  write_job("site/job");
  write_file(folder_ / "log", "upload CUDA data  file=a.c function=f line=1 device=0 bytes=8\n");
  const Words questions[] = {{"report", "job", "job", "--study", "0", "-o", "-"},
                             {"report", "job", "--format", "perfetto", "-o", "-"},
                             {"replay", "job", "--events", "--table"},
                             {"diff", "site", "site"},
                             {"diff", "site", "--against", "llvm-19"},
                             {"convert", "job", "-o", "-"},
                             {"reduce", "job", "--finding", "-o", "-"},
                             {"import", "log", "-o", "imported"},
                             {"rerun", "job", "-o", "again"}};
  for (const Words& question : questions) {
    const Outcome alone = run_tofrom(question);
    const Outcome spread = srun(2, "0 1", question);
    EXPECT_NE(alone.out, "") << alone.err;
    // A rerun has other pids.
    EXPECT_TRUE(question[0] == "rerun"
                    ? std::ranges::count(spread.out, '\n') == std::ranges::count(alone.out, '\n')
                    : spread.out == alone.out)
        << question[0] << spread.err;
    EXPECT_EQ(spread.status, alone.status);
  }
  EXPECT_THAT(names_in("."), ElementsAre("again", "imported", "job", "log", "site"));
}

TEST_F(Ranks, EachRankMeetsTheDeviceAndTheToolOnce) {
  write_job("job");
  const Words on_device{"replay", "job", "--device", "host", "--apply", "hoist", "--only", "odd"};
  const Json spread = Json::parse(srun(3, "0 1 2", on_device + Words{"--json"}).out);
  const Json whole = json_of(on_device + Words{"--table"});
  EXPECT_EQ(spread["contents"], whole["contents"]);
  EXPECT_GT(spread["contents"]["checked_bytes"], 0);
  EXPECT_THAT(spread["notes"].dump(), HasSubstr("the slowest"));
  expect_refusal(on_device + Words{"--only", "even"}, "maps no variable 'even'");

  const Words to_tool{"replay", "job", "--json", "--ompt-tool", program("scenarios/tool.so")};
  const Outcome driven = srun(3, "0 1 2", to_tool);
  EXPECT_EQ(totals_in(read_file(folder_ / "tool.log")), Json::parse(driven.out)["totals"]);
}

TEST_F(Ranks, MergeNamesWhatIsMissingAndRefusesWhatIsWrong) {
  write_job("job");
  srun(4, "0 1 3", {"check", "job", "--parts", "parts"});
  const Json merged = json_of({"merge", "parts"});
  EXPECT_EQ(merged["missing_ranks"]["list"], "4-5");
  EXPECT_EQ(merged["complete"], false);
  EXPECT_EQ(finding_at(merged, 3)["ranks"]["list"], "1-3,6-7");
  expect_refusal({"merge", "parts", "--runtime", "gcc-12"}, "not --runtime");
  expect_refusal({"merge", "."}, "holds no part");
  srun(4, "2", {"check", "job", "--parts", "parts"});
  expect_refusal({"merge", "parts"}, "from another job");
  fs::resize_file(folder_ / "parts/task-0000001.part", 100);
  expect_refusal({"merge", "parts"}, "is damaged");
}

TEST_F(Ranks, CommandThatRunsAloneInAJobGivesTheWholeAnswer) {
  write_job("job");
  const std::string whole = run_tofrom({"check", "job"}).out;
  const Words batch{"SLURM_JOB_ID=7", "SLURM_NTASKS=4", "SLURM_PROCID=0"};
  EXPECT_EQ(run_tofrom({"check", "job"}, batch).out, whole);
  for (const char* task : {"0", "2"}) {
    EXPECT_EQ(run({"sh", "-c", "\"$0\" check job --wait 1000; true", TOFROM_COMMAND},
                  step_of(4) + Words{std::string("SLURM_PROCID=") + task})
                  .out,
              whole);
    EXPECT_EQ(srun(4, task, {"check", "job", "--wait", "0"}).out, whole);
  }
  ASSERT_EQ(record({program("scenarios/sample")}, {}, batch).status, 0);
  EXPECT_EQ(replay()["complete"], true);
}

}  // namespace
}  // namespace tofrom::command_test
