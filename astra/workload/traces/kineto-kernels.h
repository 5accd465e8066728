#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "astra/workload/traces/gpu-timeline.h"
#include "astra/workload/traces/kineto-arguments.h"

namespace railyard {

using ThreadAndTime = std::pair<std::int64_t, Picoseconds>;

/// A communication that the host asked for.
struct HostCall {
  ThreadAndTime at;
  Picoseconds end = 0;
  std::int64_t externalId = kNotRecorded;
  KinetoCall call;
  bool hasKernel = false;
};

struct CommunicationKernel {
  GpuActivity activity;
  std::int64_t externalId = kNotRecorded;
  /// What its own arguments say.
  KinetoCall call;
  /// These are as in KernelKind, the first as an offset in the trace's texts.
  std::uint32_t source = 0;
  std::uint32_t ranks = 0;
  bool isLikeNccl = false;
};

/// The events of a profile, by what they say of communication.
struct ProfileEvents {
  /// The GPU's other work.
  std::deque<GpuActivity> compute;
  std::deque<CommunicationKernel> kernels;
  /// PyTorch's own record_param_comms, and the nccl:* annotations that repeat them.
  std::deque<HostCall> records;
  std::deque<HostCall> annotations;
  /// The operators of other libraries.
  std::deque<HostCall> operators;
  /// By correlation number.
  std::unordered_map<std::int64_t, ThreadAndTime> launches;

  std::size_t Count() const {
    return compute.size() + kernels.size() + records.size() + annotations.size() +
           operators.size() + launches.size();
  }
};

/// Gives each kernel the calls that it ran, and adds the GPU's timeline to the trace. Throws
/// InputError if NCCL did all the communication and none of it has a size.
void AppendProfile(ProfileEvents events, RankTrace& trace, TraceBuilder& builder);

}  // namespace railyard
