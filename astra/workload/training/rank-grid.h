#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "astra/workload/graph/group-set.h"
#include "astra/workload/training/simai-workload.h"
#include "astra/workload/training/training-groups.h"
#include "common/fields.h"

namespace railyard {

enum class Axis : std::uint8_t { Tp, Cp, Ep, Dp, Pp };

inline constexpr std::string_view kPipelineParallel = "PP";

inline constexpr std::size_t kAxes = 5;
/// From the axis along which ranks are neighbours to the one along which they are furthest apart.
using RankOrder = std::array<Axis, kAxes>;
inline constexpr RankOrder kMegatronOrder = {Axis::Tp, Axis::Cp, Axis::Ep, Axis::Dp, Axis::Pp};

/// From a word such as "tp-cp-ep-dp-pp". If cp or ep is left out, it goes just before dp.
RankOrder ReadRankOrder(Fields& fields, std::string_view what);

/// A job's ranks as a grid with an axis for each kind of parallelism.
class RankGrid {
 public:
  /// Throws InputError unless the workload's degrees divide the machine.
  RankGrid(const SimaiWorkload& workload, const Machine& machine, const RankOrder& order);

  std::uint32_t StageOf(std::uint32_t rank) const;
  /// One stage's groups of a kind that GroupNameOf gives.
  GroupSet Groups(std::string_view name, std::uint32_t stage) const;
  /// Each rank of one stage, followed by its counterpart in another.
  GroupSet Pairs(std::uint32_t from, std::uint32_t to) const;

 private:
  using Axes = std::vector<Axis>;

  std::uint32_t SizeOf(Axis axis) const { return m_sizes.at(static_cast<std::size_t>(axis)); }
  std::uint32_t StrideOf(Axis axis) const;
  Axes AxesOf(std::string_view group) const;
  /// The ranks that differ from rank 0 only along `axes`, ascending.
  std::vector<std::uint32_t> Along(const Axes& axes) const;

  RankOrder m_order;
  std::array<std::uint32_t, kAxes> m_sizes{};
  /// There are too few replicas for the experts to have an axis apart from the context's.
  bool m_expertsSpanContext = false;
};

}  // namespace railyard
