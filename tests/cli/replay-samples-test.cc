// Other projects' traces, with the counts that were taken from them independently.

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>

#include <fmt/format.h>

#include "simulation-fixture.h"
#include "tests/support/reference-cases.h"

namespace railyard::testing {
namespace {

struct SampleTrace {
  /// A file, or the start of the paths of a job's files.
  std::string path;
  /// The ranks, operation, count and input bytes of lines of the totals.
  std::vector<std::string> totals;
  /// Of collectives.csv; 0 if they have not been counted.
  std::size_t rows = 0;
  /// Further flags of the replay.
  std::string flags;
  bool isLarge = false;
};

void PrintTo(const SampleTrace& sample, std::ostream* out) {
  for (const char letter : sample.path) {
    *out << (std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_');
  }
}

std::vector<SampleTrace> CountedSampleTraces() {
  const std::vector<std::string> resnet = {"all_reduce 15 306684384", "broadcast 6 638712"};
  std::vector<SampleTrace> samples = {
      {"param-basic/replay-program.json",
       {"all init 1", "all all_reduce 8 786432", "all wait 8", "all compute 8"},
       8},
      {"pytorch-et/dlrm-8",
       {"all_reduce 3 2485252", "all_to_allv 4 64256", "all_to_all 1 192", "wait 5"},
       8},
      {"pytorch-et/1.0.2-chakra.0.0.4.json", {"all_gather 10 40", "wait 10"}, 10},
      {"kineto/dlrm-8", {"all_reduce 3 2485252", "all_to_all 5 64448"}, 8},
      {"chakra/ring-sendrecv-8",
       {"0-7 send 14 1835008", "0-7 recv 14 1835008", "0-7 compute 7"},
       112},
      {"pytorch-et/resnet_1gpu_et.json.gz", resnet, 21, "", true},
      {"pytorch-et/resnet_2gpu_et.json.gz", resnet, 21, "", true},
      {"kineto/nccl_data.json.gz", resnet, 21, "", true},
      {"chakra/recorded/chakra.0.et",
       {"all_reduce 5 102228128", "broadcast 2 212904", "compute 3657"},
       7,
       "--ranks 2",
       true},
      {"kineto/sampled-128/sampled_rank-0.json.gz",
       {"all_reduce 4 314195708", "all_to_all 4 850250752", "all_gather_base 2 33554432"},
       10,
       "--auto-shrink --ranks 4",
       true},
      {"kineto/sampled-128/sampled_rank-1.json.gz",
       {"all_reduce 4 284846792", "all_to_all 4 745202432", "all_gather_base 2 33554432"},
       10,
       "--auto-shrink --ranks 4",
       true}};
  for (const std::string name : {"all_reduce", "all_gather", "reduce_scatter", "all_to_all"}) {
    samples.push_back({"chakra/micro-8/" + name, {"0-7 " + name + " 1 1048576"}, 1});
  }
  return samples;
}

/// Every file of the folder but its notes is in one of these. One that nobody has counted is a job
/// of its own.
std::vector<SampleTrace> ListSampleTraces(bool large) {
  const std::filesystem::path folder = ReferencePath("traces");
  const std::vector<SampleTrace> counted = CountedSampleTraces();
  std::map<std::string, SampleTrace> byPath;
  std::error_code absent;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder, absent)) {
    const std::string path = file.path().lexically_relative(folder).string();
    if (file.is_directory() || path.ends_with(".md") || path.starts_with("licenses/")) continue;
    const auto known = std::ranges::find_if(
        counted, [&](const SampleTrace& sample) { return path.starts_with(sample.path); });
    const SampleTrace sample =
        known != counted.end() ? *known : SampleTrace{.path = path, .flags = "--auto-shrink"};
    if (sample.isLarge == large) byPath[sample.path] = sample;
  }
  std::vector<SampleTrace> samples;
  samples.reserve(byPath.size());
  for (const auto& [path, sample] : byPath) samples.push_back(sample);
  return samples;
}

class SampleTraces : public SimulationFixture,
                     public ::testing::WithParamInterface<std::optional<SampleTrace>> {};

TEST_P(SampleTraces, HaveTheirCountsAndReplayPacketByPacketUnderBothModels) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  const SampleTrace sample = GetParam().value_or(SampleTrace{.path = "no trace was found"});
  const std::string command =
      "railyard replay --trace-path " + ReferencePath("traces/" + sample.path).string();
  const std::string words =
      fmt::format("{} ", fmt::join(Fields::Of(Succeed(command + " --dry-run"), {}).Words(), " "));
  for (const std::string& line : sample.totals) {
    EXPECT_THAT(words, ::testing::HasSubstr(" " + line + " "));
  }
  for (const char* model : {"", "--model simai"}) {
    Succeed(fmt::format("{} -n net -o out {} {}", command, sample.flags, model));
    if (sample.rows == 0) continue;
    EXPECT_EQ(Lines("out/collectives.csv").size(), 1 + sample.rows) << model;
    EXPECT_FALSE(Summary("out")["result"].contains("unsimulated")) << model;
  }
}

INSTANTIATE_TEST_SUITE_P(SmallCases, SampleTraces, ReferenceCases(ListSampleTraces(false)),
                         ReferenceCaseName<SampleTrace>);
INSTANTIATE_TEST_SUITE_P(LargeCases, SampleTraces, ReferenceCases(ListSampleTraces(true)),
                         ReferenceCaseName<SampleTrace>);

using DisagreeingSample = SimulationFixture;

TEST_F(DisagreeingSample, IsRefusedWithBothRanksOperations) {
  RAILYARD_NEEDS_REFERENCE_DATA();
  ExpectRefusal(
      "railyard replay -n net --trace-path " + ReferencePath("traces/kineto/sampled-128").string(),
      "ranks 0 and 1 do not match at collective 4 of group 'world':\n"
      "  rank 0: all_reduce of 107822144 bytes");
}

}  // namespace
}  // namespace railyard::testing
