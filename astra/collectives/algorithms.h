#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "astra/collectives/collective-plan.h"

namespace railyard {

struct Algorithm {
  std::string_view name;
  std::string_view description;
  /// The collectives that it can run.
  std::vector<CollectiveKind> kinds;
  /// The layout must outlive the plan.
  std::function<std::unique_ptr<CollectivePlan>(const CollectiveRequest&, const GroupLayout&)> plan;
};

const std::vector<Algorithm>& Algorithms();

/// Throws std::invalid_argument for a name that is not in the table.
const Algorithm& AlgorithmNamed(std::string_view name);

/// The first in the table that can run `kind`.
const Algorithm& UsualAlgorithmFor(CollectiveKind kind);

}  // namespace railyard
