#include "mail.h"

#include "credits.h"
#include "flows.h"
#include "link.h"

namespace ns3::fabric::mail {
namespace {

void ActOn(Network& net, const Mail::FlowLetter& letter) {
  switch (letter.kind) {
    case Mail::FlowLetter::Kind::Retain:
      ++letter.flow->references;
      break;
    case Mail::FlowLetter::Kind::Release:
      if (letter.details != nullptr) net.frameDetails.Return(letter.details);
      flows::Release(net, *letter.flow);
      break;
    case Mail::FlowLetter::Kind::Loss:
      flows::Schedule(net, *letter.flow, EventKind::Loss, letter.time);
      break;
  }
}

}  // namespace

[[gnu::noinline]] void SendFrame(Network& net, const Port& port, Frame* frame) {
  const PortId peer = net.graph.PeerOf(port.id);
  Mail& mail = net.partition->MailTo(net.graph.NodeOf(peer), frame->arrivesAt);
  mail.frames.emplace_back(*frame).ingress = peer;
  net.frames.Return(frame);
}

void SendCredit(Network& net, const Port& ingress, const Credit& credit) {
  const NodeId node = net.graph.NodeOf(net.graph.PeerOf(ingress.id));
  net.partition->MailTo(node, credit.backAt).credits.push_back({ingress.peer, credit});
}

[[gnu::noinline]] void SendToSource(Network& net, const Mail::FlowLetter& letter) {
  net.partition->MailTo(letter.flow->flow.source, letter.time).flows.push_back(letter);
}

void Open(Network& net, Mail& mail) {
  // The copies are in another core's cache, and their ports in no order.
  constexpr std::size_t kLookAhead = 8;
  for (std::size_t i = 0; i < mail.frames.size(); ++i) {
    if (i + 2 * kLookAhead < mail.frames.size()) {
      __builtin_prefetch(&mail.frames[i + 2 * kLookAhead]);
      __builtin_prefetch(&net.ports[mail.frames[i + kLookAhead].ingress].inbound);
    }
    const Frame& copy = mail.frames[i];
    Frame* frame = net.frames.Take();
    *frame = copy;
    link::PutOnWire(net, net.ports[copy.ingress], frame);
  }
  for (const Mail::CreditLetter& letter : mail.credits)
    credits::Expect(net, *letter.to, letter.credit);
  for (const Mail::FlowLetter& letter : mail.flows) ActOn(net, letter);
  mail.frames.clear();
  mail.credits.clear();
  mail.flows.clear();
}

}  // namespace ns3::fabric::mail
