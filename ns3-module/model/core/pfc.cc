#include "pfc.h"

#include <algorithm>
#include <utility>

#include "link.h"
#include "messages.h"

namespace ns3::fabric::pfc {

void Provide(Network& net, std::uint8_t priority) {
  const ClassMask before =
      std::exchange(net.state.classesInUse, net.state.classesInUse | MaskOf(priority));
  if (before == 0 || before == net.state.classesInUse) return;
  for (const Port& port : net.ports) {
    if (!port.sendsPfc || !port.isOnEthernetSwitch) continue;
    if (!port.buffer->SetAside(port.limits.headroomBytes + IngressAccount::kReserveBytes)) {
      net.state.lacksHeadroom = true;
    }
  }
}

[[gnu::noinline]] void Send(Network& net, Port& port, std::uint8_t priority, FabricFrameKind kind) {
  port.pausingPeer ^= MaskOf(priority);
  if (kind == FabricFrameKind::Pause) ++net.counters.pfcPauses;
  Frame* frame = net.frames.Take();
  *frame = {.wireBytes = kPfcFrameBytes, .kind = kind, .priority = priority};
  port.control.PushBehindPfc(frame);
  // By an event, since another port is in the middle of being served.
  link::WakeBy(net, port, std::max(net.Now(), port.freeAt));
}

[[gnu::noinline]] void Receive(Network& net, Port& port, Frame* frame) {
  const bool pause = frame->kind == FabricFrameKind::Pause;
  const std::uint8_t priority = frame->priority;
  net.frames.Return(frame);

  link::SetPaused(net, port,
                  static_cast<ClassMask>(pause ? port.paused | MaskOf(priority)
                                               : port.paused & ~MaskOf(priority)));
  messages::Report(
      net, {pause ? Notification::Kind::Pause : Notification::Kind::Resume, priority, port.id});
  if (!pause) link::Kick(net, port);
}

}  // namespace ns3::fabric::pfc
