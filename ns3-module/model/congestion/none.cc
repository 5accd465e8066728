#include "ns3/fabric-congestion-control.h"

namespace ns3 {

/// No congestion control: senders stay at line rate, held back only by the window and PFC.
class FabricNone : public FabricCongestionControl {
 public:
  static TypeId GetTypeId() {
    static const TypeId kTypeId = TypeId("ns3::FabricNone")
                                      .SetParent<FabricCongestionControl>()
                                      .SetGroupName("GpuFabric")
                                      .AddConstructor<FabricNone>();
    return kTypeId;
  }

  bool IsThreadSafe() const override { return true; }
  std::unique_ptr<FabricController> CreateController(FabricSender& /*sender*/) const override {
    return nullptr;
  }
};

NS_OBJECT_ENSURE_REGISTERED(FabricNone);

}  // namespace ns3
