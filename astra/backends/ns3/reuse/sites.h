#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "astra/backends/ns3/reuse/leases.h"
#include "astra/backends/ns3/reuse/rehearsal.h"
#include "astra/backends/ns3/reuse/script.h"

namespace railyard::reuse {

/// All that is known of one script on routes of one shape, wherever in the fabric they are.
struct Memo {
  ns3::fabric::Miniature miniature;
  /// By place.
  std::vector<Picoseconds> leastSendTimes;
  /// By the entries, and the state that they find.
  std::unordered_map<std::string, std::shared_ptr<const Outcome>> outcomes;
  /// For fast-forward: an outcome for each degree to which ranks come before the last, and the
  /// hashes of the keys that have made do with one.
  std::map<std::uint32_t, std::shared_ptr<const Outcome>> likenesses;
  std::unordered_set<std::size_t> likened;
};

/// Where an episode's flows will go.
struct Course {
  ns3::fabric::Footprint footprint;
  std::vector<Resource> needs;
  std::shared_ptr<Memo> memo;
  /// As in an Itinerary.
  bool carriesState = false;
};

/// One script on one group.
struct Site {
  const Script* script = nullptr;
  /// By place.
  std::vector<std::uint32_t> nodes;
  /// For its episodes that are performed.
  Lease lease;
  /// Set if every episode takes the same routes.
  std::shared_ptr<const Course> lastingCourse;
  bool hasNoCourse = false;
  bool isSurveyed = false;
  /// Its episodes that are under way.
  std::uint32_t showings = 0;

  ns3::fabric::Traffic GetTraffic() const { return {script->lanes, nodes}; }
};

/// What has been learnt of the job's scripts and groups.
class Sites {
 public:
  /// `nodeOfEndpoint` must outlive it.
  Sites(ns3::fabric::Network& live, const Resources& resources,
        std::span<const std::uint32_t> nodeOfEndpoint);

  const ns3::fabric::Surveyor& GetSurveyor() const { return m_surveyor; }
  bool Knows(std::uint32_t script) const { return m_scripts.contains(script); }
  Site& Of(const Episode& episode, EpisodeSource& source);
  /// Makes sure that the site's lease says where it may send.
  void Survey(Site& site);
  /// Where the site's next episode will go; null if that cannot be told or not be reused.
  std::shared_ptr<const Course> CourseOf(Site& site);
  void Remember(Memo& memo, const std::string& key, std::shared_ptr<const Outcome> outcome);

  /// Links have changed, and routes may have.
  void ForgetRoutes(Leases& leases);
  /// Once it holds more than `mostBytes`, forgets the sites that no episode under way needs. What
  /// is dearer to learn again goes only if it takes over half of that.
  void KeepWithin(std::size_t mostBytes, Leases& leases);

 private:
  void ForgetIdleSites(std::size_t mostBytesKept, Leases& leases);
  void ForgetOutcomes();

  ns3::fabric::Network& m_live;
  const Resources& m_resources;
  std::span<const std::uint32_t> m_nodeOfEndpoint;
  ns3::fabric::Surveyor m_surveyor;
  std::unordered_map<std::uint32_t, Script> m_scripts;
  std::unordered_map<std::uint64_t, Site> m_sites;
  /// By script and shape.
  std::unordered_map<std::string, std::shared_ptr<Memo>> m_memos;
  std::size_t m_siteBytes = 0;
  /// With the scripts and the outcomes.
  std::size_t m_memoBytes = 0;
  /// What it could not forget the last time.
  std::size_t m_bytesKept = 0;
};

}  // namespace railyard::reuse
