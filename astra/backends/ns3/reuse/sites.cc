#include "astra/backends/ns3/reuse/sites.h"

#include <algorithm>
#include <utility>

#include "astra/backends/ns3/reuse/held-bytes.h"
#include "common/key-bytes.h"

namespace railyard::reuse {

Sites::Sites(ns3::fabric::Network& live, const Resources& resources,
             std::span<const std::uint32_t> nodeOfEndpoint)
    : m_live(live), m_resources(resources), m_nodeOfEndpoint(nodeOfEndpoint), m_surveyor(live) {}

Site& Sites::Of(const Episode& episode, EpisodeSource& source) {
  Site& site = m_sites[CollectiveKey(episode.script, episode.group)];
  if (site.script != nullptr) return site;
  const auto [script, isNew] = m_scripts.try_emplace(episode.script);
  if (isNew) {
    script->second = ReadScript(source, episode, ParametersOf(m_live));
    m_memoBytes += HeldBytes(script->second);
  }
  site.script = &script->second;
  for (const std::uint32_t endpoint : episode.endpoints)
    site.nodes.push_back(m_nodeOfEndpoint[endpoint]);
  m_siteBytes += HeldBytes(site);
  return site;
}

void Sites::Survey(Site& site) {
  if (std::exchange(site.isSurveyed, true)) return;
  m_siteBytes -= HeldBytes(site);
  site.lease.reach = m_surveyor.FindReach(site.GetTraffic());
  site.lease.reach.ports.shrink_to_fit();
  site.lease.resources = m_resources.DisturbedBy(site.lease.reach);
  m_siteBytes += HeldBytes(site);
}

std::shared_ptr<const Course> Sites::CourseOf(Site& site) {
  if (site.lastingCourse || site.hasNoCourse) return site.lastingCourse;
  std::optional<ns3::fabric::Itinerary> itinerary = m_surveyor.FindItinerary(site.GetTraffic());
  site.hasNoCourse = !itinerary;
  if (!itinerary) return nullptr;

  AppendBytes(itinerary->shape, site.script->id);
  std::shared_ptr<Memo>& memo = m_memos[itinerary->shape];
  if (!memo) {
    memo = std::make_shared<Memo>(
        Memo{std::move(itinerary->miniature), std::move(itinerary->leastSendTimes)});
    m_memoBytes += itinerary->shape.size() + HeldBytes(*memo);
  }
  auto course = std::make_shared<const Course>(Course{itinerary->footprint,
                                                      m_resources.NeededBy(itinerary->footprint),
                                                      memo, itinerary->carriesState});
  if (itinerary->isLasting) {
    site.lastingCourse = course;
    m_siteBytes += HeldBytes(*course);
  }
  return course;
}

void Sites::Remember(Memo& memo, const std::string& key, std::shared_ptr<const Outcome> outcome) {
  m_memoBytes += key.size() + HeldBytes(*outcome);
  memo.outcomes[key] = std::move(outcome);
}

void Sites::KeepWithin(std::size_t mostBytes, Leases& leases) {
  if (m_siteBytes + m_memoBytes <= std::max(mostBytes, m_bytesKept + m_bytesKept / 2)) return;
  ForgetIdleSites(mostBytes / 6, leases);
  if (m_memoBytes > mostBytes / 2) ForgetOutcomes();
  m_bytesKept = m_siteBytes + m_memoBytes;
}

void Sites::ForgetOutcomes() {
  m_memoBytes = 0;
  std::unordered_set<std::uint32_t> scriptsInUse;
  for (const auto& [key, site] : m_sites) scriptsInUse.insert(site.script->id);
  std::erase_if(m_scripts, [&](const auto& entry) { return !scriptsInUse.contains(entry.first); });
  for (const auto& [id, script] : m_scripts) m_memoBytes += HeldBytes(script);
  std::erase_if(m_memos, [](const auto& entry) { return entry.second.use_count() == 1; });
  for (const auto& [shape, memo] : m_memos) {
    memo->outcomes.clear();
    memo->likenesses.clear();
    memo->likened.clear();
    m_memoBytes += shape.size() + HeldBytes(*memo);
  }
}

void Sites::ForgetIdleSites(std::size_t mostBytesKept, Leases& leases) {
  m_siteBytes = 0;
  for (auto entry = m_sites.begin(); entry != m_sites.end();) {
    Site& site = entry->second;
    // Revoking a lease whose packets may be about ends all reuse until the whole fabric rests.
    const bool isKept =
        site.showings > 0 || (site.lease.claim.IsMade() && !leases.AreFree(site.lease.resources) &&
                              m_siteBytes < mostBytesKept);
    if (isKept) {
      m_siteBytes += HeldBytes(site);
      ++entry;
    } else {
      leases.Revoke(site.lease);
      entry = m_sites.erase(entry);
    }
  }
}

void Sites::ForgetRoutes(Leases& leases) {
  for (auto& [key, site] : m_sites) {
    leases.Revoke(site.lease);
    if (site.lastingCourse) m_siteBytes -= HeldBytes(*site.lastingCourse);
    site.lastingCourse = nullptr;
    site.hasNoCourse = site.isSurveyed = false;
  }
}

}  // namespace railyard::reuse
