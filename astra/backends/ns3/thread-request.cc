#include "astra/backends/ns3/thread-request.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/core.h>

namespace railyard {

void ThreadRequest::Request(std::uint32_t threads,
                            std::function<void(const std::string&)> onFewer) {
  m_threading.threads = threads;
  m_onFewer = std::move(onFewer);
}

void ThreadRequest::PromiseToSendFromTimersOnly() {
  m_threading.leastSendDelayPs = kClockRange;
  m_threading.timersArePunctual = true;
}

void ThreadRequest::Forgo(const std::string& reason) {
  if (std::exchange(m_threading.threads, 1) > 1)
    m_onFewer("the fabric runs on one thread, because " + reason);
}

void ThreadRequest::Submit(ns3::Fabric& fabric) {
  const std::uint32_t cores = std::max(1U, std::thread::hardware_concurrency());
  if (cores == 1 && !m_threading.always) Forgo("the machine has one core");
  if (m_threading.threads == 1) return;
  const bool lacksCores = m_threading.threads > cores && !m_threading.always;
  if (lacksCores) m_threading.threads = cores;
  if (const std::string obstacle = fabric.UseThreads(m_threading); !obstacle.empty()) {
    Forgo(obstacle);
  } else if (lacksCores) {
    m_onFewer(fmt::format("the fabric runs on {} threads, one for each core", cores));
  }
  m_threading.threads = 1;  // the fabric keeps its threads for any later run
}

}  // namespace railyard
