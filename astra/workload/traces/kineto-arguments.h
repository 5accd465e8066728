#pragma once

#include "astra/workload/traces/json-value.h"
#include "astra/workload/traces/trace-formats.h"

// What the arguments of a profiler's event say of a communication.

namespace railyard {

/// A communication whose group's members may come later in the file.
struct KinetoCall {
  TraceEntry entry;
  /// The entry's peer is a place in its group, and not yet a global rank.
  bool peerIsPlace = false;
};

/// Of record_param_comms, or of a kernel that repeats them. It has no operation if there are none.
KinetoCall ReadCallArguments(const JsonValue& args, const TraceReading& reading,
                             TraceBuilder& builder);

/// Gives an entry the size of an event's first tensor. False if shapes were not recorded.
bool ReadFirstTensor(const JsonValue& args, TraceEntry& entry, TraceBuilder& builder);

}  // namespace railyard
