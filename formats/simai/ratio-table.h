#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace railyard {

/// One of SimAI's tables of measured efficiency, by message size and number of servers.
class RatioTable {
 public:
  /// The value of `servers` that selects the column for one rank on each server.
  static constexpr std::uint32_t kOneRankAServer = 9;

  explicit RatioTable(const std::filesystem::path& path);

  std::size_t Sizes() const { return m_rows.size(); }
  /// The efficiency at `bytes` over that at the table's largest size.
  double Ratio(std::uint64_t bytes, std::uint32_t servers) const;

 private:
  struct Row {
    double bytes = 0;
    /// For 1, 2, 4 ... 128 servers, and then for one rank on each.
    std::array<double, 9> efficiencies{};
  };

  std::vector<Row> m_rows;
};

struct RatioTables {
  /// Where SimAI has them, below its working folder.
  static constexpr const char* kSimaiFolder = "astra-sim-alibabacloud/inputs/ratio";

  explicit RatioTables(const std::filesystem::path& folder);

  RatioTable nic;
  RatioTable nvlink;
  RatioTable allToAll;
};

}  // namespace railyard
