// The peers' and third parties' files, against the counts that were taken when they were gathered.

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "check-fixture.h"

namespace railyard::testing {
namespace {

using CheckSamples = CheckFixture;

/// The number, which may have commas, that ends where `label` starts.
std::uint64_t CountBefore(const std::string& text, const std::string& label) {
  const std::size_t end = text.find(label);
  const std::size_t start = text.find_last_not_of("0123456789,", end - 1) + 1;
  std::string digits = text.substr(start, end - start);
  std::erase(digits, ',');
  return std::stoull(digits);
}

TEST_F(CheckSamples, WildFilesHaveTheCountsOfTheirList) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const std::map<std::string, std::map<std::string, std::string>> labelsOfFolder = {
      {"workloads", {{"rows", " rows"}, {"collectives", " non-NONE"}, {"largest_bytes", " B"}}},
      {"topologies", {{"nodes", " nodes on links"}, {"links", " links |"}}},
      {"configs", {{"keys", " distinct keys"}}},
      {"flows", {{"flows", " flow lines"}, {"hosts", " hosts"}}}};
  const std::map<std::string, std::string> broken = {
      {"moe_9216g_cut_short.txt", ":2: the row count is 1789 but the file holds 9"},
      {"dcqcn_bursts_stop_time.txt", ":2: this is the older DCQCN simulator's layout"}};
  const std::string list = ReadTextFile(ReferencePath("wild/SOURCES.md"));
  std::ptrdiff_t files = 0;
  for (const auto& [folder, labels] : labelsOfFolder) {
    for (const auto& file : std::filesystem::directory_iterator(ReferencePath("wild/" + folder))) {
      const std::string name = file.path().filename().string();
      ++files;
      if (broken.contains(name)) {
        ExpectRefusal("railyard check " + file.path().string(), name + broken.at(name));
        continue;
      }
      const std::string counts = Split(list.substr(list.find("| `" + name)), '|').at(4) + "|";
      const nlohmann::json facts = Facts(file.path().string());
      for (const auto& [fact, label] : labels) {
        EXPECT_EQ(facts.value(fact, nlohmann::json()), CountBefore(counts, label))
            << name << " " << fact;
      }
    }
  }
  const auto namesAFile = [](const std::string& line) { return line.starts_with("| `"); };
  EXPECT_EQ(files, std::ranges::count_if(Split(list, '\n'), namesAFile));
}

TEST_F(CheckSamples, ThePeersOwnFilesLoadAsTheirKinds) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  // The first part of a path that is listed here decides.
  const std::vector<std::pair<std::string, std::string>> kindByName = {{".md", ""},
                                                                       {".csv", ""},
                                                                       {"/workloads/", "workload"},
                                                                       {"/topologies/", "topology"},
                                                                       {"busbw", "busbw"},
                                                                       {".conf", "conf"},
                                                                       {"config.txt", "conf"},
                                                                       {"/cases/", "flows"},
                                                                       {"flow.txt", "flows"},
                                                                       {"fat.txt", "topology"},
                                                                       {"topology.txt", "topology"},
                                                                       {"trace.txt", "nodes"},
                                                                       {"", "cdf"}};
  std::set<std::string> kinds;
  for (const char* peer : {"simai", "hpcc"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(ReferencePath(peer))) {
      const std::string name = "/" + file.path().lexically_relative(ReferencePath(peer)).string();
      const std::string& kind = std::ranges::find_if(kindByName, [&](const auto& entry) {
                                  return name.find(entry.first) != std::string::npos;
                                })->second;
      if (file.is_directory() || kind.empty()) continue;
      if (name.find("L65B-M1-C05") != std::string::npos) {  // cut short as AICB ships it
        ExpectRefusal("railyard check " + file.path().string(), ":2: the row count is 839 but");
        continue;
      }
      EXPECT_EQ(Facts(file.path().string())["kind"], kind) << name;
      kinds.insert(kind);
    }
  }
  EXPECT_THAT(kinds, ::testing::ElementsAre("busbw", "cdf", "conf", "flows", "nodes", "topology",
                                            "workload"));
  for (const char* path : {"nccl-tests", "nccl-tests/runs.csv", "nccl-tests/plateaus.csv"}) {
    EXPECT_EQ(Facts(ReferencePath(path).string())["kind"], "measurements");
  }
}

TEST_F(CheckSamples, TracesHaveTheCountsOfTheirList) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  // Ranks, and the first one's collectives, messages and bytes.
  const std::map<std::string, nlohmann::json> counts = {
      {"param-basic/replay-program.json", {4, 8, 0, 786'432}},
      {"pytorch-et/dlrm-8", {8, 8, 0, 2'485'252 + 64'256 + 192}},
      {"pytorch-et/1.0.2-chakra.0.0.4.json", {2, 10, 0, 40}},
      {"pytorch-et/resnet_1gpu_et.json.gz", {1, 21, 0, 306'684'384 + 638'712}},
      {"pytorch-et/resnet_2gpu_et.json.gz", {2, 21, 0, 306'684'384 + 638'712}},
      {"kineto/nccl_data.json.gz", {2, 21, 0, 306'684'384 + 638'712}},
      {"kineto/dlrm-8", {8, 8, 0, 2'485'252 + 64'448}},
      {"kineto/sampled-128", {128, 10, 0, 314'195'708 + 850'250'752 + 33'554'432}},
      {"chakra/recorded/chakra.0.et", {1, 7, 0, 102'228'128 + 212'904}},
      {"chakra/micro-8/all_reduce", {8, 1, 0, 1'048'576}},
      {"chakra/micro-8/all_gather", {8, 1, 0, 1'048'576}},
      {"chakra/micro-8/all_to_all", {8, 1, 0, 1'048'576}},
      {"chakra/micro-8/reduce_scatter", {8, 1, 0, 1'048'576}},
      {"chakra/ring-sendrecv-8", {8, 0, 28, 2 * 1'835'008}}};
  for (const auto& [name, expected] : counts) {
    nlohmann::json facts = Facts(ReferencePath("traces/" + name).string());
    const nlohmann::json found = {facts["ranks"], facts["collectives"], facts["messages"],
                                  facts["input_bytes"]};
    EXPECT_EQ(found, expected) << name;
  }
}

}  // namespace
}  // namespace railyard::testing
