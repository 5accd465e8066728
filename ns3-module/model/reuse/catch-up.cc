#include <utility>

#include "../../api/reuse.h"
#include "../core/network.h"

namespace ns3::fabric {

CatchUp::CatchUp(Network& live)
    : m_live(live), m_past(std::make_unique<Network>(live.state, live, live.observer)) {
  ++live.state.catchUps;
  SwapPoolsAndCounters();
}

CatchUp::~CatchUp() {
  SwapPoolsAndCounters();
  m_past->calendar.SetLimit(kFabricNever);
  while (std::optional<Event> event = m_past->calendar.Take()) {
    event->time = std::max(event->time, m_live.Now());  // only after an interruption
    m_live.calendar.Schedule(*event);
  }
}

/// What it makes must outlive it, and what it counts belongs to the whole.
void CatchUp::SwapPoolsAndCounters() {
  std::swap(m_past->frames, m_live.frames);
  std::swap(m_past->frameDetails, m_live.frameDetails);
  std::swap(m_past->messages, m_live.messages);
  std::swap(m_past->queuePairs, m_live.queuePairs);
  std::swap(m_past->counters, m_live.counters);
}

}  // namespace ns3::fabric
