#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "check-fixture.h"
#include "tests/support/trace-text.h"

namespace railyard::testing {
namespace {

using ::testing::HasSubstr;

using Check = CheckFixture;

std::string ReplacedIn(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string SampleText(const std::string& name) {
  return ReadTextFile(SourcePath("tests/fuzz/inputs/" + name));
}

/// Each has a kind, and is a seed of the fuzzers.
const std::map<std::string, std::string>& KindOfSample() {
  static const std::map<std::string, std::string> kKinds = {
      {"workload/good-dlrm.txt", "workload"},
      {"topology/good-simai.txt", "topology"},
      {"spec/good-edits.yaml", "topology"},
      {"conf/good-fabric.conf", "conf"},
      {"conf/good-profile.conf", "hardware"},
      {"conf/good-faults.txt", "faults"},
      {"lists/good-flows.txt", "flows"},
      {"lists/good-conweave.txt", "flows"},
      {"lists/good-sizes.txt", "cdf"},
      {"lists/good-placement.txt", "placement"},
      {"lists/good-ratios.csv", "ratios"},
      {"lists/good-nodes.txt", "nodes"},
      {"busbw/good-simai.yaml", "busbw"},
      {"busbw/good-nested.yaml", "busbw"},
      {"nccl-log/good-tagged.log", "nccl-tests"},
      {"msccl/good-ring.xml", "msccl"},
      {"model/good-experts.json", "model"},
      {"param/good-entries.json", "trace"},
      {"pytorch/good-nodes.json", "trace"},
      {"kineto/good-metadata.json", "trace"},
      {"groups/good-pairs.json", "groups"},
      {"study/good-experiment.yaml", "experiment"}};
  return kKinds;
}

/// Other ways to save the same text, by name.
std::map<std::string, std::string> FormsOf(const std::string& text, const std::string& kind) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : text) utf16 += {letter, '\0'};
  std::map<std::string, std::string> forms = {
      {"bom", "\ufeff" + text},
      {"utf16", utf16},
      {"crlf", ReplacedIn(text, "\n", "\r\n")},
      {"blank", "\n" + ReplacedIn(text, "\n", "\n \n")},
      {"tabs", ReplacedIn(ReplacedIn(text, "  ", "\t"), "0 ", "0\t")}};
  const bool isJson = kind == "trace" || kind == "model" || kind == "groups";
  const std::string comment =
      isJson ? "// a b\n" : (kind == "msccl" ? "<!-- a b -->\n" : "# a b\n");
  forms["comments"] = comment + ReplacedIn(text, "\n", "\n" + comment);
  // JSON's keys and an experiment's variables have their case, and YAML has no place for prose.
  if (isJson || kind == "experiment") return forms;
  forms["upper"] = ToUpper(text);
  forms["lower"] = ToLower(text);
  if (!text.starts_with("shape")) forms["notes"] = text + "\nTaken from the old cluster\n";
  return forms;
}

TEST_F(Check, TellsEachKindAndReadsItAlikeHoweverItWasSaved) {
  for (const auto& [sample, kind] : KindOfSample()) {
    // A capital B is bytes, so that unit would not survive a change of case.
    const std::string text = ReplacedIn(SampleText(sample), "50GB/s", "400G");
    std::vector<std::string> names = {"clean"};
    m_folder.Write("clean", text);
    for (const auto& [name, form] : FormsOf(text, kind))
      m_folder.Write(names.emplace_back(name), form);
    std::vector<nlohmann::json> all = FactsOfEach(fmt::format("{}", fmt::join(names, " ")));
    ASSERT_EQ(all.size(), names.size()) << sample;
    EXPECT_EQ(all[0]["kind"], kind) << sample;
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i].erase("warnings");
      all[i].erase("gpu_type");
      if (names[i] == "notes" && kind == "conf") continue;  // a note there is an unknown key
      EXPECT_EQ(all[i], all[0]) << sample << " as " << names[i];
    }
  }
}

TEST_F(Check, AcceptsEveryFileThatComesWithTheProject) {
  for (const char* folder :
       {"topologies", "configs/workloads", "configs/hardware", "configs/msccl",
        "configs/flow-sizes", "configs/studies", "configs/experiments", "configs/traces"}) {
    std::string paths;
    for (const auto& file : std::filesystem::directory_iterator(SourcePath(folder))) {
      paths += " " + file.path().string();
    }
    const std::vector<nlohmann::json> all = FactsOfEach(paths);
    ASSERT_FALSE(all.empty()) << folder;
    for (const nlohmann::json& facts : all) EXPECT_EQ(facts["kind"], all[0]["kind"]) << folder;
  }
}

TEST_F(Check, AcceptsEveryFileThatACommandWrites) {
  m_folder.Write("t.json", JsonList({ParamEntry("all_reduce", 256)}));
  m_folder.Write("s.yaml", "topology: net\nworkload: job.txt\ngrid:\n  set.CC_MODE: [hpcc]\n");
  for (const std::string command :
       {"topo -n net -o wiring --svg wiring.svg",
        "workload --model gpt3-125m --gpus 8 -o model.txt",
        "run -n net -w job.txt -o run --timeline --monitor --pcap 0-10 --set ENABLE_TRACE=1",
        "bench -n net --ss 4096 -o bench", "flows -n net --permutation 1kB -o flows",
        "flows -n net --permutation 1kB --save-flows saved.txt",
        "replay -n net --trace-path t.json -o replay --output-path replayed",
        "analytical -n net -w job.txt -v -o estimate", "sweep s.yaml -o study",
        "report run bench -o both.html"}) {
    Succeed("railyard " + command);
  }
  Succeed("SimAI_simulator -n net -w job.txt");
  std::vector<std::string> paths = {"run", "replayed", "study"};
  for (const auto& file : std::filesystem::recursive_directory_iterator(m_folder.Path())) {
    const std::string path = file.path().lexically_relative(m_folder.Path()).string();
    if (file.is_regular_file() && !path.starts_with("study/state/")) paths.push_back(path);
  }
  std::map<std::string, std::string> kindOf;
  const std::vector<nlohmann::json> all = FactsOfEach(fmt::format("{}", fmt::join(paths, " ")));
  ASSERT_EQ(all.size(), paths.size());
  for (std::size_t i = 0; i < all.size(); ++i) kindOf[paths[i]] = all[i]["kind"];
  EXPECT_THAT(kindOf, ::testing::IsSupersetOf(std::map<std::string, std::string>{
                          {"wiring", "topology"},
                          {"model.txt", "workload"},
                          {"saved.txt", "flows"},
                          {"estimate/busbw.yaml", "busbw"},
                          {"replayed", "trace"},
                          {"replayed/replayedCommsPerf.rank7.json", "trace"},
                          {"run", "results"},
                          {"study/study.json", "results"},
                          {"run/timeline.json", "output"},
                          {"flows/fct.txt", "output"}}));
  m_folder.Write("run/report.json", R"({"format": 1, "ti)");
  ExpectMisfit("run", "run/report.json: this is damaged");
}

TEST_F(Check, ReadsAFileOfGroupsAndGivesItToTheTraces) {
  m_folder.Write("groups.json", R"({"7": ["1", "0"], "8": [5]})");
  EXPECT_EQ(Succeed("railyard check groups.json"),
            "groups.json: groups: groups 2, highest_rank 5\n");
  const std::string trace = ChakraTrace({{.type = ChakraRecord::kCollective,
                                          .attributes = {{"comm_type", 0}, {"comm_size", 64}},
                                          .group = "7"}});
  for (const char* name : {"job.0.et", "job.1.et"}) m_folder.Write(name, trace);
  ExpectMisfit("job.0.et job.1.et net", "does not list the members of group '7'");
  EXPECT_THAT(Succeed("railyard check job.0.et job.1.et groups.json net"),
              HasSubstr("these fit together: net, job. and groups.json"));
  m_folder.Write("groups.json", R"({"7": [1, 1]})");
  ExpectMisfit("groups.json", "groups.json:1: group '7' has rank 1 twice");
}

TEST_F(Check, TakesNumberedTracesForOneJobOnlyIfTheyCountFromZero) {
  m_folder.Write("size7.json", JsonList({ParamEntry("all_reduce", 7)}));
  m_folder.Write("size13.json", JsonList({ParamEntry("all_reduce", 13)}));
  EXPECT_THAT(Succeed("railyard check size7.json size13.json net"),
              HasSubstr("these fit together: net and size13.json"));
}

TEST_F(Check, TakesTracesWhoseRanksArePaddedWithZerosForOneJob) {
  m_folder.Write("rank00.json", JsonList({ParamEntry("all_reduce", 7)}));
  m_folder.Write("rank01.json", JsonList({ParamEntry("all_reduce", 13)}));
  const ProcessResult check = Type("railyard check rank00.json rank01.json net");
  EXPECT_EQ(check.status, 2);
  EXPECT_THAT(check.err, HasSubstr("ranks 0 and 1 do not match"));
}

TEST_F(Check, ReadsAPluginWithoutLoadingIt) {
  using namespace std::string_literals;
  m_folder.Write("scheme.so", "\177ELF\0_ZN3ns36TypeIdC1Ev\0"s);
  EXPECT_EQ(Facts("scheme.so")["kind"], "plugin");
  m_folder.Write("other.so", "\177ELF\0main\0"s);
  ExpectMisfit("other.so", "registers no ns-3 TypeId");
}

TEST_F(Check, PrintsWhatEachFileHoldsAndWritesNothing) {
  const std::vector<std::string> before = List();
  EXPECT_EQ(Succeed("railyard check job.txt net"),
            "job.txt: workload: rows 2, collectives 4, largest_bytes 1048576, policy "
            "HYBRID_TRANSFORMER_FWD_IN_BCKWD, tp 4, ep 1, pp 1, gpus 8\n"
            "net: topology: nodes 16, links 24, gpus 8, nvswitches 2, switches 6, "
            "gpus_per_server 4, gpu_type H100\n"
            "these fit together: net and job.txt\n");
  EXPECT_EQ(List(), before);
}

TEST_F(Check, GoesOnAfterABadFile) {
  m_folder.Write("empty.yaml", "# nothing yet\n");
  m_folder.Write("prose", "Dear all,\nthe cluster is down again today.\n");
  const ProcessResult result = Type("railyard check empty.yaml absent prose job.txt");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, HasSubstr("job.txt: workload"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("empty.yaml:1: the file is empty"),
                                HasSubstr("absent: cannot read the file"),
                                HasSubstr("prose:1: the file starts like none")));
  ExpectRefusal("railyard check --kind topology empty.yaml", "empty.yaml:1: the file is empty");
  ExpectRefusal("railyard check --kind flows job.txt", "job.txt:1: ");
  ExpectRefusal("railyard check", "no file is given");
}

TEST_F(Check, UnitsMayStandApartAndNotesMayEndALine) {
  m_folder.Write("plain", "2\n0 1 3 100 2000000 2.0\n1 0 3 100 1024 2.5\n");
  m_folder.Write("typed",
                 "2\n0 1 3 100 2 MB 2 seconds first\n1 0 3 100 1 KiB 2500 ms the way back\n");
  for (const std::string name : {"plain", "typed"}) {
    Succeed(fmt::format("railyard flows -n net -f {0} --save-flows {0}.saved", name));
  }
  EXPECT_EQ(Contents("typed.saved"), Contents("plain.saved"));
  m_folder.Write("row", "DATA\n1\na -1 1 us NONE 0 2 NONE 0 3 ALLREDUCE 16 MiB 4 from the log\n");
  EXPECT_EQ(Facts("row")["largest_bytes"], 16 << 20);
  EXPECT_THAT(Facts("row")["warnings"][0], HasSubstr("row:3: words after"));
  m_folder.Write("busbw", "TP:\n  allreduce: 2 GiB/s\n");
  EXPECT_EQ(Facts("busbw")["gib_per_s"]["TP allreduce"], 2);
  m_folder.Write("sizes.csv", "bytes,share\n0,0%\n1 kB,100%\n");
  EXPECT_EQ(Facts("sizes.csv")["mean_bytes"], 500);
}

TEST_F(Check, ANoteInAConfSetsNoKey) {
  m_folder.Write("c", "BUFFER_SIZE 32\nEWMA_GAIN 0.1\nBetter try BUFFER_SIZE 0.001 next\n");
  EXPECT_THAT(Succeed("railyard check c net"), HasSubstr("fit together"));
  m_folder.Write("c", "BUFFER_SIZE 32\nBUFFER_SIZE 64\n");
  ExpectMisfit("--strict c", "c:2: BUFFER_SIZE is also set on line 1");
}

TEST_F(Check, FindsMistakesAcrossFilesAsARunWould) {
  WritePair();
  WriteCollective("three.txt", 3, "ALLREDUCE", 4096);
  WriteCollective("two.txt", 2, "ALLREDUCE", 4096);
  ExpectMisfit("three.txt pair", "three.txt:1: model_parallel_NPU_group is 3, expected a divisor");
  ExpectMisfit("--strict job.txt --model simai spectrum-x-32gpu",
               "job.txt:1: the workload was written for 8 GPUs");
  ExpectMisfit("pair " + SourcePath("configs/traces/dlrm-8gpu.json").string(),
               "the replay has 8 ranks and the network 2");
  m_folder.Write("seats", "0-0\n7\n");
  ExpectMisfit("two.txt pair seats", "seats:2: the GPU is '7'");
  m_folder.Write("flows", "1\n0 5 3 100 1000 2\n");
  ExpectMisfit("flows pair", "flows:2: the destination is node 5");
  m_folder.Write("faults", "1ms link-down 0 1\n");
  ExpectMisfit("faults pair", "faults:1: the topology has no link between nodes 0 and 1");
  m_folder.Write("busbw", "TP:\n  allgather: 100\n");
  ExpectMisfit("busbw two.txt", "TP allreduce is missing");
  ExpectMisfit("--strict two.txt net pair", "there are 2 topology files");
}

TEST_F(Check, FindsAConfThatDoesNotSuitTheTopology) {
  m_folder.Write("small", "CC_MODE 1\nBUFFER_SIZE 0.01\n");
  Succeed("railyard check small");
  ExpectMisfit("small net", "small:2: switch 10 needs");
  m_folder.Write("ecn", "KMIN_MAP 1 100G 400\nKMAX_MAP 1 100G 1600\nPMAX_MAP 1 100G 0.2\n");
  ExpectMisfit("--strict ecn net", "no ECN thresholds for the 400 Gbit/s links");
  m_folder.Write("slip", "CC_MODE 1\nBUFER_SIZE 32\n");
  ExpectMisfit("--strict slip", "slip:2: unknown key 'BUFER_SIZE' (did you mean BUFFER_SIZE?)");
  m_folder.Write("value", "EWMA_GAIN 7\n");
  ExpectMisfit("value", "value:1: EWMA_GAIN is '7'");
}

TEST_F(Check, AnUnreachableGpuStopsEveryCommandThatNeedsIt) {
  m_folder.Write("split",
                 "6 2 4\n4 5\n0 4 100G 1us 0\n1 4 100G 1us 0\n2 5 100G 1us 0\n3 5 100G 1us 0\n");
  WriteCollective("four.txt", 4, "ALLREDUCE", 4096);
  m_folder.Write("t.json", R"([{"comms": "barrier"}])");
  const std::string cause = "split: GPU 2 is unreachable from GPU 0";
  ExpectMisfit("split four.txt", cause);
  ExpectMisfit("--strict split", "split: the GPUs fall into 2 parts");
  for (const std::string command :
       {"railyard run -w four.txt", "railyard run -w four.txt --backend analytical",
        "railyard bench", "railyard replay --trace-path t.json", "SimAI_simulator -w four.txt"}) {
    ExpectRefusal(command + " -n split", cause);
  }
  m_folder.Write("f", "2\n0 1 3 100 1 2\n1 3 3 100 1 2\n");
  ExpectRefusal("railyard flows -n split -f f",
                "f:3: the topology has no path from node 1 to node 3");
  ExpectRefusal("railyard flows -n split --permutation 1kB", "no path from node 0 to node 2");

  WriteCollective("two.txt", 2, "ALLREDUCE", 4096);
  Succeed("railyard run -w two.txt -n split -o out");
  EXPECT_EQ(Summary("out")["complete"], true);
}

TEST_F(Check, RefusesWhatIsBeyondTheLimits) {
  std::string aliases = "gpus: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n";
  std::string variables = "title: t\ncommands: [railyard $a]\nconstants:\n  k: ''\n";
  for (char i = 1; i <= 10; ++i) {
    const std::string earlier = fmt::format("*a{}", i - 1);
    aliases += fmt::format("k{0:d}: &a{0:d} [{1}]\n", i, fmt::join(std::vector(10, earlier), ", "));
    const std::string next = fmt::format("${:c}", 'a' + i);
    variables += fmt::format("  {:c}: {}\n", 'a' + i - 1, fmt::join(std::vector(20, next), ""));
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"4000000000 1 1\n", "f:1: the number of nodes is '4000000000'"},
      {"3 1 4000000000\n2\n", "f:1: the number of links is '4000000000'"},
      {"DATA\n4000000000\n", "f:2: the row count is '4000000000'"},
      {"gpus: 4000000000\n", "f:1: gpus is '4000000000'"},
      {"gpus: 8\n---\ngpus: 16\n", "f:3: a second YAML document"},
      {"gpus: 8\nGPUs: 16\n", "f:2: 'GPUs' is given twice"},
      {"gpus: " + std::string(100'000, '['), "nested over 12 deep"},
      {aliases, "over 200000 values"},
      {variables, "beyond 200000 variables"},
      {std::string(100'000, '['), "f:1: values nest over 200 deep"},
      {fmt::format("{}", fmt::join(std::vector<std::string>(10'001, "CC_MODE 1"), "\n")),
       "f:10001: the file has over"},
      {std::string("\x1f\x8b\x08\0\0\0\0\0\0\x03\x33\xe0\x02\0\x12\xcd\x4a\x7e\x02\0\0\0", 22),
       "f: the file is gzipped"}};
  for (const auto& [text, cause] : cases) {
    m_folder.Write("f", text);
    ExpectRefusal("railyard check f", cause);
  }
  std::filesystem::resize_file(m_folder.Write("f", "DATA\n"), std::uintmax_t{5} << 30);  // sparse
  ExpectRefusal("railyard check --kind workload f", "f: the file is over 4 GiB");
}

TEST_F(Check, AConfMayLeaveSomeEcnMapsToThePresets) {
  m_folder.Write("some.conf", "CC_MODE hpcc\nKMIN_MAP 2 100Gbps 400 400Gbps 800\n");
  EXPECT_EQ(Type("railyard check some.conf").status, 0);
}

TEST_F(Check, APlacementIsCheckedAgainstATopologyWithoutAWorkload) {
  m_folder.Write("places.txt", "0-7\n99\n");
  const ProcessResult check = Type("railyard check places.txt rail-optimised-32gpu");
  EXPECT_EQ(check.status, 2);
  EXPECT_THAT(check.err, HasSubstr("places.txt:2"));
}

}  // namespace
}  // namespace railyard::testing
