#include "astra/backends/ns3/reuse/rehearsal-batch.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace railyard::reuse {
namespace {

/// Less than this is over before a thread has started.
constexpr std::uint64_t kPacketsForAThread = 5'000;
/// Less than this costs a few milliseconds, and is better had exactly.
constexpr std::uint64_t kPacketsToSkip = 20'000;

class Batch {
 public:
  Batch(std::span<Showing* const> showings, const BatchSetting& setting)
      : m_showings(showings), m_setting(setting), m_outcomes(showings.size()) {
    for (const Showing* showing : showings) {
      const bool skips = setting.rhythms != nullptr &&
                         showing->site->script->packets >= kPacketsToSkip && setting.mayGoOn();
      m_rhythms.push_back(skips ? &setting.rhythms->Of(showing->episode, setting.source) : nullptr);
    }
  }

  std::vector<Outcome> Run(std::uint32_t threads) {
    if (threads <= 1) {
      Work(m_setting.mayGoOn);
      return std::move(m_outcomes);
    }
    std::atomic<bool> mayGoOn = true;
    std::vector<std::future<void>> workers(threads);
    for (auto& worker : workers)
      worker = std::async(std::launch::async, [&] { Work([&] { return mayGoOn.load(); }); });
    for (auto& worker : workers) {
      while (worker.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
        if (!m_setting.mayGoOn()) mayGoOn = false;
      }
      worker.get();
    }
    return std::move(m_outcomes);
  }

 private:
  void Work(const std::function<bool()>& mayGoOn) {
    // ns-3's pointers count their references without a lock, so only the running is side by side.
    std::unique_lock lock(m_mutex);
    while (m_next < m_showings.size() && mayGoOn()) {
      const std::size_t index = m_next++;
      const Showing& showing = *m_showings[index];
      std::unique_ptr<Rehearsal> rehearsal;
      const auto isWorthGoingOn = [&, bytesTold = std::uint64_t{0}]() mutable {
        const std::uint64_t bytes = rehearsal->BytesDelivered();
        if (m_setting.bytesDelivered != nullptr)
          *m_setting.bytesDelivered += bytes - std::exchange(bytesTold, bytes);
        return mayGoOn() &&
               !(m_setting.needsReplay &&
                 rehearsal->Troubles(m_setting.live, showing.course->footprint.switches));
      };
      rehearsal = std::make_unique<Rehearsal>(
          m_setting.source.Rehearse(showing.episode),
          ns3::fabric::Sandbox::Model{m_setting.live, showing.course->footprint.ports,
                                      showing.course->memo->miniature, showing.site->script->lanes,
                                      showing.before},
          m_setting.flowsWanted, isWorthGoingOn);
      if (m_rhythms[index] != nullptr)
        rehearsal->FastForward(*m_rhythms[index], m_setting.patience);
      lock.unlock();
      m_outcomes[index] = rehearsal->Run(showing.entries);
      lock.lock();
      if (m_setting.onOutcome) m_setting.onOutcome(m_outcomes[index]);
    }
  }

  std::span<Showing* const> m_showings;
  const BatchSetting& m_setting;
  std::vector<Outcome> m_outcomes;
  /// Null for an episode in which nothing is to be skipped.
  std::vector<const fast_forward::Rhythm*> m_rhythms;
  std::mutex m_mutex;
  std::size_t m_next = 0;
};

}  // namespace

std::vector<Outcome> RehearseAll(std::span<Showing* const> showings, const BatchSetting& setting) {
  std::uint64_t packets = 0;
  for (const Showing* showing : showings) packets += showing->site->script->packets;
  const auto threads =
      std::min<std::uint64_t>({setting.threads, std::thread::hardware_concurrency(),
                               showings.size(), packets / kPacketsForAThread});
  return Batch(showings, setting).Run(static_cast<std::uint32_t>(threads));
}

}  // namespace railyard::reuse
