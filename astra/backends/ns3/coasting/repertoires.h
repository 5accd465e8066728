#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "astra/backends/ns3/coasting/link-shares.h"
#include "astra/backends/ns3/coasting/solo.h"

namespace railyard::coasting {

/// The solos of one plan on routes of one shape.
struct Repertoire {
  /// With all ranks entering at once.
  const Solo& Together() const { return *byEarliness.at(0); }

  /// The episode that stands for all. Indices of ports are those of its footprint.
  reuse::InstanceState model;
  /// Empty where Together has to do.
  std::map<std::uint32_t, std::optional<Solo>> byEarliness;
  std::vector<Demand> demands;
};

/// Finds how each of a job's episodes goes alone. Routes that differ only in the order of their
/// ports, which decides no more than ties, share a repertoire.
class Repertoires {
 public:
  /// A placed plan's repertoire, and its ports in the order of the model's.
  struct Part {
    Repertoire* repertoire = nullptr;
    std::vector<ns3::fabric::PortId> ports;
  };

  Repertoires(const Stage& stage, std::uint32_t threads);

  /// Its placed plan and routes must be set.
  void Admit(const reuse::InstanceState& instance);
  /// Simulates the models side by side. Gives false if one did not get through.
  bool Prepare();

  const Part& PartOf(const reuse::PlacedPlan& placed) const { return m_parts.at(&placed); }
  /// One whose ranks waited about as long for the last as those of `instance` have.
  const Solo& SoloFor(const reuse::InstanceState& instance, Repertoire& repertoire);

  std::uint64_t Count() const { return m_count; }
  std::uint64_t HopsSimulated() const { return m_hopsSimulated; }

 private:
  /// Nothing for a model that meets chance or a full buffer, or that does not settle.
  std::vector<std::optional<Solo>> Rehearse(
      std::span<reuse::InstanceState* const> models,
      std::function<void(const reuse::Outcome&)> onOutcome = {});
  std::optional<Solo> Counted(std::optional<Solo> solo);

  Stage m_stage;
  std::uint32_t m_threads;
  std::map<std::string, Repertoire> m_ofShape;
  std::unordered_map<const reuse::PlacedPlan*, Part> m_parts;
  std::uint64_t m_count = 0;
  std::uint64_t m_hopsSimulated = 0;
};

}  // namespace railyard::coasting
