#include "ns3/fabric-load-balancer.h"

namespace ns3 {

/// Random packet spraying (Dixit et al., INFOCOM 2013): each packet takes any of the ports.
class FabricSpray : public FabricLoadBalancer {
 public:
  static TypeId GetTypeId() {
    static const TypeId kTypeId = TypeId("ns3::FabricSpray")
                                      .SetParent<FabricLoadBalancer>()
                                      .SetGroupName("GpuFabric")
                                      .AddConstructor<FabricSpray>();
    return kTypeId;
  }

  bool ChoosesPerPacket() const override { return true; }
  bool IsThreadSafe() const override { return true; }
  std::size_t Choose(const FabricJunction& junction) override {
    return junction.random % junction.candidates;
  }
};

NS_OBJECT_ENSURE_REGISTERED(FabricSpray);

}  // namespace ns3
