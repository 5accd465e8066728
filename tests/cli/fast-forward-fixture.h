#pragma once

#include <string>
#include <vector>

#include "simulation-fixture.h"

namespace railyard::testing {

/// A workload of equal rows on one of the fixture's fabrics.
struct SteadyCase {
  std::string name;
  std::string fabric;
  std::uint32_t tp = 1;
  std::string collective;
  std::uint64_t megabytes = 0;
  std::string flags;
  /// Its senders together offer a link more than it carries.
  bool isCongested = false;
  std::uint32_t rows = 1;
  double leastSkipped = 0.8;
};

inline void PrintTo(const SteadyCase& steady, std::ostream* out) {
  *out << steady.name;
}

class FastForwardFixture : public SimulationFixture {
 protected:
  /// `flat` is one switch, `rails` has no oversubscription, and `thin` has two ToRs of four NICs
  /// joined at the rate of one.
  FastForwardFixture() {
    const std::string rates = "nic_rate: 100Gbps\nnvlink_rate: 3600Gbps\n";
    m_folder.Write(
        "flat.yaml",
        rates + "shape: fat-tree\ngpus: 8\ngpus_per_server: 1\nnics_per_tor: 8\ntiers: 1\n");
    m_folder.Write("rails.yaml",
                   rates + "gpus: 16\ngpus_per_server: 4\nnics_per_tor: 2\nspines: 2\n");
    m_folder.Write(
        "thin.yaml",
        rates + "shape: fat-tree\ngpus: 8\ngpus_per_server: 2\nnics_per_tor: 4\nspines: 1\n");
  }

  /// A collective named DP_KIND is on the data-parallel groups.
  std::string CommandOf(const SteadyCase& steady) const {
    const bool isDp = steady.collective.starts_with("DP_");
    const std::string step =
        fmt::format("{} {}", steady.collective.substr(isDp ? 3 : 0), steady.megabytes * 1'000'000);
    std::string workload = fmt::format(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: {} ep: {} pp: 1 ga: 1\n{}\n",
        steady.tp, steady.collective.ends_with("_EP") ? 8 : 1, steady.rows);
    for (std::uint32_t row = 0; row < steady.rows; ++row) {
      workload += fmt::format("layer -1 1000000 {} 0 NONE 0 0 {} 0\n", isDp ? "NONE 0" : step,
                              isDp ? step : "NONE 0");
    }
    m_folder.Write("steady.txt", workload);
    return fmt::format("railyard run -w steady.txt -n {}.yaml {}", steady.fabric, steady.flags);
  }

  std::vector<double> Column(const std::string& file, std::size_t column) const {
    std::vector<double> values;
    const std::vector<std::string> lines = Lines(file);
    for (std::size_t i = 1; i < lines.size(); ++i)
      values.push_back(std::stod(Split(lines[i], ',').at(column)));
    return values;
  }

  /// Runs it into `exact` and `fast`, and gives the share of the hops that was skipped.
  double ExpectSameOutcome(const std::string& command, double tolerance = 0.01) {
    const int status = Type(command + " -o exact").status;
    EXPECT_EQ(Type(command + " -o fast --fast-forward " + m_fastFlags).status, status);
    const nlohmann::json exact = Summary("exact");
    const nlohmann::json fast = Summary("fast");
    EXPECT_EQ(exact["approximate"], false);
    EXPECT_EQ(fast["approximate"], true);
    const auto ratio = [&](const char* section, const char* key) {
      return fast[section][key].get<double>() / exact[section][key].get<double>();
    };
    EXPECT_NEAR(ratio("result", "time_us"), 1, tolerance);
    EXPECT_NEAR(ratio("cost", "hops_represented"), 1, m_hopsTolerance);
    const bool isCutShort = status != 0 || exact["result"].contains("flows");
    EXPECT_NEAR(ratio("network", "bytes_sent"), 1, isCutShort ? 0.01 : 0);
    EXPECT_NEAR(ratio("network", "bytes_delivered"), 1, isCutShort ? 0.01 : 0);
    const double skipped = 1 - fast["cost"]["hops_simulated"].get<double>() /
                                   exact["cost"]["hops_represented"].get<double>();
    RecordProperty("figures", fmt::format("time {:+.2f}%, skipped {:.1f}%",
                                          100 * (ratio("result", "time_us") - 1), 100 * skipped));
    return skipped;
  }

  void ExpectSameColumn(const std::string& file, std::size_t column, double tolerance = 0.05) {
    const std::vector<double> exact = Column("exact/" + file, column);
    const std::vector<double> fast = Column("fast/" + file, column);
    ASSERT_EQ(fast.size(), exact.size());
    ASSERT_FALSE(exact.empty());
    for (std::size_t row = 0; row < exact.size(); ++row)
      EXPECT_NEAR(fast[row], exact[row], tolerance * exact[row]) << file << " row " << row;
  }

  static constexpr std::size_t kTimeColumn = 8;
  static constexpr std::size_t kBytesColumn = 3;
  std::string m_fastFlags;
  double m_hopsTolerance = 0.03;
};

}  // namespace railyard::testing
