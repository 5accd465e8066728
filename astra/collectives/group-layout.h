#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

namespace railyard {

/// What a layout says of a group's place in the cluster. The less, the more groups share one.
enum class LayoutDetail : std::uint8_t { Servers, Links, Leaves };

/// How a group's members, numbered by their place in it, are spread over servers.
class GroupLayout {
 public:
  /// A member's way out of its server. The ports of a NIC count as one, as NCCL merges them.
  struct Port {
    bool hasNic = true;
    /// The member's host within its server, and its position in that host.
    std::uint32_t host = 0;
    std::uint32_t rail = 0;
    /// The same for the NICs that switches join.
    std::uint32_t network = 0;
    /// One for each of Links::leavesOfANic.
    std::vector<std::uint32_t> leaves;

    bool operator<(const Port& other) const {
      return std::tie(hasNic, host, rail, network, leaves) <
             std::tie(other.hasNic, other.host, other.rail, other.network, other.leaves);
    }
  };

  struct Links {
    /// By member. Without them, every member has a NIC, and its rail is its local index.
    std::vector<Port> ports;
    /// The leaf switches that the ports name; 0 if they name none.
    std::uint32_t leaves = 0;
    std::uint32_t leavesOfANic = 1;
    /// Of all a member's ports or NVLinks together, for the slowest that has any; 0 if unknown.
    std::uint64_t nicBps = 0;
    std::uint64_t nvLinkBps = 0;
    /// A host is a tray of four GPUs beside Arm CPUs, and not a whole server.
    bool hasTrays = false;
    /// Where the members send within a larger communicator: its layout, which outlives this one.
    const GroupLayout* communicator = nullptr;

    auto Fields() const {
      return std::tie(ports, leaves, leavesOfANic, nicBps, nvLinkBps, hasTrays, communicator);
    }
    bool operator<(const Links& other) const { return Fields() < other.Fields(); }
  };

  /// Servers are given by any numbers, and are renumbered from 0 in ascending order.
  /// `nvSwitches` counts those that every member has a link to.
  GroupLayout(const std::vector<std::uint32_t>& serverOfMember, std::uint32_t nvSwitches);
  /// Here each server has `nvSwitches` of its own, and its members are in the order of their hosts
  /// and rails, with those that have a NIC first.
  GroupLayout(const std::vector<std::uint32_t>& serverOfMember, std::uint32_t nvSwitches,
              Links links);

  std::uint32_t Size() const { return static_cast<std::uint32_t>(m_positions.size()); }
  std::uint32_t NvSwitches() const { return m_nvSwitches; }
  std::uint32_t Servers() const { return static_cast<std::uint32_t>(m_servers.size()); }
  std::uint32_t FewestOnAServer() const { return m_fewestOnAServer; }

  std::uint32_t ServerOf(std::uint32_t member) const { return m_positions[member].server; }
  /// The member's index among those of its server.
  std::uint32_t LocalIndexOf(std::uint32_t member) const { return m_positions[member].localIndex; }
  const std::vector<std::uint32_t>& MembersOn(std::uint32_t server) const {
    return m_servers[server];
  }

  const Links& GetLinks() const { return m_links; }
  std::uint32_t FewestNicsOnAServer() const { return m_fewestNicsOnAServer; }
  bool HasNic(std::uint32_t member) const {
    return m_links.ports.empty() || m_links.ports[member].hasNic;
  }
  std::uint32_t RailOf(std::uint32_t member) const {
    return m_links.ports.empty() ? LocalIndexOf(member) : m_links.ports[member].rail;
  }
  std::uint32_t HostOf(std::uint32_t member) const {
    return m_links.ports.empty() ? 0 : m_links.ports[member].host;
  }
  /// Whether switches join the NICs of the two, which on a rail-only fabric share a rail.
  bool AreJoined(std::uint32_t a, std::uint32_t b) const {
    return m_links.ports.empty() || m_links.ports[a].network == m_links.ports[b].network;
  }

  // The places after the members' are each server's NVSwitches, and then the leaf switches.
  std::uint32_t NvSwitchOf(std::uint32_t server) const { return Size() + server * m_nvSwitches; }
  std::uint32_t Leaves() const { return m_links.leaves; }
  std::uint32_t FirstLeaf() const { return NvSwitchOf(Servers()); }
  std::uint32_t LeafOf(std::uint32_t member, std::uint32_t index) const {
    return FirstLeaf() + m_links.ports[member].leaves[index];
  }

  /// Ring `channel`, which is below FewestOnAServer, visits the servers in ascending order. It
  /// enters each at local index `channel`, goes round its members and leaves from the one before.
  std::uint32_t NextOnRing(std::uint32_t member, std::uint32_t channel) const;
  std::uint32_t PreviousOnRing(std::uint32_t member, std::uint32_t channel) const;

  bool operator<(const GroupLayout& other) const;

 private:
  struct Position {
    std::uint32_t server = 0;
    std::uint32_t localIndex = 0;
  };

  std::vector<Position> m_positions;
  std::vector<std::vector<std::uint32_t>> m_servers;
  std::uint32_t m_nvSwitches = 0;
  std::uint32_t m_fewestOnAServer = 0;
  std::uint32_t m_fewestNicsOnAServer = 0;
  Links m_links;
};

}  // namespace railyard
