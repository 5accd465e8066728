#include "astra/backends/ns3/reuse/sites.h"

#include <utility>

#include "ns3-module/model/reuse/key-bytes.h"

namespace railyard::reuse {

Sites::Sites(ns3::fabric::Network& live, const ns3::fabric::Resources& resources,
             std::span<const std::uint32_t> nodeOfEndpoint)
    : m_live(live), m_resources(resources), m_nodeOfEndpoint(nodeOfEndpoint), m_surveyor(live) {}

Site& Sites::Of(const Episode& episode, EpisodeSource& source) {
  Site& site = m_sites[CollectiveKey(episode.script, episode.group)];
  if (site.script != nullptr) return site;
  const auto [script, isNew] = m_scripts.try_emplace(episode.script);
  if (isNew) script->second = ReadScript(source, episode, m_live.parameters);
  site.script = &script->second;
  for (const std::uint32_t endpoint : episode.endpoints)
    site.nodes.push_back(m_nodeOfEndpoint[endpoint]);
  return site;
}

void Sites::Survey(Site& site) const {
  if (std::exchange(site.isSurveyed, true)) return;
  site.lease.reach = m_surveyor.FindReach(site.GetTraffic());
  site.lease.resources = m_resources.DisturbedBy(site.lease.reach);
}

std::shared_ptr<const Course> Sites::CourseOf(Site& site) {
  if (site.lastingCourse || site.hasNoCourse) return site.lastingCourse;
  std::optional<ns3::fabric::Itinerary> itinerary = m_surveyor.FindItinerary(site.GetTraffic());
  site.hasNoCourse = !itinerary;
  if (!itinerary) return nullptr;

  ns3::fabric::AppendBytes(itinerary->shape, site.script->id);
  if (!m_memos.contains(itinerary->shape)) Charge(4 * itinerary->shape.size());
  std::shared_ptr<Memo>& memo = m_memos[itinerary->shape];
  if (!memo)
    memo = std::make_shared<Memo>(
        Memo{std::move(itinerary->miniature), std::move(itinerary->leastSendTimes)});
  auto course = std::make_shared<const Course>(Course{itinerary->footprint,
                                                      m_resources.NeededBy(itinerary->footprint),
                                                      memo, itinerary->carriesState});
  if (itinerary->isLasting) site.lastingCourse = course;
  return course;
}

void Sites::Remember(Memo& memo, const std::string& key, std::shared_ptr<const Outcome> outcome) {
  Charge(sizeof(Outcome) + 2 * key.size() + outcome->flows.size() * sizeof(FlowTrace) +
         outcome->effects.imprint.ports.size() * sizeof(ns3::fabric::PortImprint));
  memo.outcomes[key] = std::move(outcome);
}

/// A job whose episodes never repeat must not fill the memory with them.
void Sites::Charge(std::size_t bytes) {
  constexpr std::size_t kMostBytes = std::size_t{256} << 20U;
  m_memoBytes += bytes;
  if (m_memoBytes <= kMostBytes) return;
  m_memoBytes = 0;
  for (auto& [shape, memo] : m_memos) memo->outcomes.clear();
  std::erase_if(m_memos, [](const auto& entry) { return entry.second.use_count() == 1; });
}

void Sites::ForgetRoutes(Leases& leases) {
  for (auto& [key, site] : m_sites) {
    leases.Revoke(site.lease);
    site.lastingCourse = nullptr;
    site.hasNoCourse = site.isSurveyed = false;
  }
}

}  // namespace railyard::reuse
