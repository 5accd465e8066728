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
  /// A member's way out of its server.
  struct Port {
    bool hasNic = true;
    std::uint32_t rail = 0;
    std::uint32_t leaf = 0;

    bool operator<(const Port& other) const {
      return std::tie(hasNic, rail, leaf) < std::tie(other.hasNic, other.rail, other.leaf);
    }
  };

  struct Links {
    /// By member. Without them, every member has a NIC, and its rail is its local index.
    std::vector<Port> ports;
    /// The leaf switches that the ports name; 0 if they name none.
    std::uint32_t leaves = 0;
    /// Those of the slowest member that has any; 0 if they are unknown.
    std::uint64_t nicBps = 0;
    std::uint64_t nvLinkBps = 0;

    bool operator<(const Links& other) const {
      return std::tie(ports, leaves, nicBps, nvLinkBps) <
             std::tie(other.ports, other.leaves, other.nicBps, other.nvLinkBps);
    }
  };

  /// Servers are given by any numbers, and are renumbered from 0 in ascending order.
  /// `nvSwitches` counts those that every member has a link to.
  GroupLayout(const std::vector<std::uint32_t>& serverOfMember, std::uint32_t nvSwitches);
  /// Here each server has `nvSwitches` of its own, and its members are in the order of their rails,
  /// with those that have a NIC first.
  GroupLayout(const std::vector<std::uint32_t>& serverOfMember, std::uint32_t nvSwitches,
              Links links);

  std::uint32_t Size() const { return static_cast<std::uint32_t>(m_seats.size()); }
  std::uint32_t NvSwitches() const { return m_nvSwitches; }
  std::uint32_t Servers() const { return static_cast<std::uint32_t>(m_servers.size()); }
  std::uint32_t FewestOnAServer() const { return m_fewestOnAServer; }

  std::uint32_t ServerOf(std::uint32_t member) const { return m_seats[member].server; }
  /// The member's index among those of its server.
  std::uint32_t LocalIndexOf(std::uint32_t member) const { return m_seats[member].localIndex; }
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

  // The places after the members' are each server's NVSwitches, and then the leaf switches.
  std::uint32_t NvSwitchOf(std::uint32_t server, std::uint32_t index) const {
    return Size() + server * m_nvSwitches + index;
  }
  std::uint32_t Leaves() const { return m_links.leaves; }
  std::uint32_t FirstLeaf() const { return NvSwitchOf(Servers(), 0); }
  std::uint32_t LeafOf(std::uint32_t member) const {
    return FirstLeaf() + m_links.ports[member].leaf;
  }

  /// Ring `channel`, which is below FewestOnAServer, visits the servers in ascending order. It
  /// enters each at local index `channel`, goes round its members and leaves from the one before.
  std::uint32_t NextOnRing(std::uint32_t member, std::uint32_t channel) const;
  std::uint32_t PreviousOnRing(std::uint32_t member, std::uint32_t channel) const;

  bool operator<(const GroupLayout& other) const;

 private:
  struct Seat {
    std::uint32_t server = 0;
    std::uint32_t localIndex = 0;
  };

  std::vector<Seat> m_seats;
  std::vector<std::vector<std::uint32_t>> m_servers;
  std::uint32_t m_nvSwitches = 0;
  std::uint32_t m_fewestOnAServer = 0;
  std::uint32_t m_fewestNicsOnAServer = 0;
  Links m_links;
};

}  // namespace railyard
