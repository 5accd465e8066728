#include "astra/workload/traces/kineto-kernels.h"

#include <algorithm>
#include <limits>
#include <span>

#include "astra/workload/traces/pytorch-records.h"

namespace railyard {
namespace {

/// Calls of one kind, in the order of their threads and times.
class HostCalls {
 public:
  explicit HostCalls(std::deque<HostCall>& calls) : m_calls(calls) {
    std::ranges::stable_sort(calls, {}, &HostCall::at);
    for (HostCall& call : calls) {
      m_byExternalId[call.externalId] = &call;
      if (m_threads.empty() || m_threads.back() != call.at.first)
        m_threads.push_back(call.at.first);
    }
    m_byExternalId.erase(kNotRecorded);
  }

  std::deque<HostCall>& All() const { return m_calls; }
  const std::vector<std::int64_t>& Threads() const { return m_threads; }

  /// The call during which a kernel was launched, or else the one that it names.
  HostCall* LauncherOf(const CommunicationKernel& kernel,
                       const std::optional<ThreadAndTime>& launch) const {
    if (const std::size_t count = launch ? CountUpTo(*launch) : 0; launch && count > 0) {
      HostCall& call = m_calls[count - 1];
      if (call.at.first == launch->first && launch->second <= call.end) return &call;
    }
    const auto named = m_byExternalId.find(kernel.externalId);
    return named == m_byExternalId.end() ? nullptr : named->second;
  }

  /// The calls that a thread has made since the last one that has a kernel.
  std::vector<HostCall*> PendingAt(ThreadAndTime at) const {
    std::vector<HostCall*> pending;
    for (std::size_t count = CountUpTo(at); count > 0; --count) {
      HostCall& call = m_calls[count - 1];
      if (call.hasKernel || call.at.first != at.first) break;
      pending.push_back(&call);
    }
    std::ranges::reverse(pending);
    return pending;
  }

 private:
  std::size_t CountUpTo(ThreadAndTime at) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(m_calls, at, {}, &HostCall::at) -
                                    m_calls.begin());
  }

  std::deque<HostCall>& m_calls;
  std::unordered_map<std::int64_t, HostCall*> m_byExternalId;
  std::vector<std::int64_t> m_threads;
};

/// A kernel's name does not tell its operation: an all-to-all shows as SendRecv.
class KernelPairing {
 public:
  KernelPairing(ProfileEvents& events, RankTrace& trace, TraceBuilder& builder)
      : m_events(events),
        m_trace(trace),
        m_calls(events.records.empty() ? events.annotations : events.records),
        m_operators(events.operators),
        m_libraryGroups(trace, builder) {}

  void Append() {
    std::ranges::stable_sort(m_events.kernels, {}, [](const CommunicationKernel& kernel) {
      return std::pair(kernel.activity.launch, kernel.activity.start);
    });
    std::vector<CommunicationKernel*> sizeless;
    for (CommunicationKernel& kernel : m_events.kernels) {
      if (!PairWithCall(kernel) && !PairWithOperator(kernel)) sizeless.push_back(&kernel);
    }
    if (sizeless.size() == m_events.kernels.size()) ExpectMoreThanSizelessNccl();
    for (CommunicationKernel* kernel : sizeless) {
      if (!kernel->isLikeNccl || !PairWithBatch(*kernel)) AddUnsimulated(*kernel);
    }
    for (HostCall& call : m_calls.All()) {
      if (call.hasKernel) continue;
      Add({.start = call.at.second,
           .end = call.at.second,
           .launch = std::numeric_limits<std::int64_t>::max(),
           .position = call.call.entry.position},
          {&Resolve(call.call), 1});
    }
    AppendGpuTimeline(std::move(m_events.compute), m_trace);
  }

 private:
  void ExpectMoreThanSizelessNccl() const {
    const auto isNccl = [&](const CommunicationKernel& kernel) {
      return m_trace.Text(kernel.source) == "NCCL" && !kernel.call.entry.isUnsimulated;
    };
    if (!m_events.kernels.empty() && m_calls.All().empty() &&
        std::ranges::all_of(m_events.kernels, isNccl)) {
      throw InputError({m_trace.source},
                       "no NCCL kernel has a size, expected a profile with record_shapes=True");
    }
  }

  std::optional<ThreadAndTime> LaunchOf(const CommunicationKernel& kernel) const {
    const auto launch = m_events.launches.find(kernel.activity.launch);
    if (launch == m_events.launches.end()) return std::nullopt;
    return launch->second;
  }

  TraceEntry& Resolve(KinetoCall& call) const {
    if (std::exchange(call.peerIsPlace, false)) {
      call.entry.peer = m_trace.groups[call.entry.group].RankAt(call.entry.peer);
    }
    return call.entry;
  }

  void Add(GpuActivity activity, std::span<TraceEntry> entries) {
    for (TraceEntry& entry : entries) {
      if (activity.stream) entry.duration = activity.end - activity.start;
    }
    activity.communications = entries;
    m_events.compute.push_back(activity);
  }

  /// Where a call launches several kernels, the first stands for it and the others take no time.
  void AddKernelOf(HostCall& host, CommunicationKernel& kernel) {
    TraceEntry& entry = kernel.call.entry;
    // Only the host's record has the shape that a cut split needs.
    const bool needsShape = entry.splitsCountRows && !host.call.entry.splitsCountRows &&
                            host.call.entry.inSplit.size + host.call.entry.outSplit.size > 0;
    if (std::exchange(host.hasKernel, true)) {
      kernel.call = {};
    } else if (!entry.operation->Communicates() || needsShape) {
      kernel.call = host.call;
    } else if (entry.peer == kNoRank) {
      entry.peer = Resolve(host.call).peer;
    }
    Add(kernel.activity, {&Resolve(kernel.call), 1});
  }

  bool PairWithCall(CommunicationKernel& kernel) {
    if (HostCall* host = m_calls.LauncherOf(kernel, LaunchOf(kernel))) {
      AddKernelOf(*host, kernel);
      return true;
    }
    if (!kernel.call.entry.operation->Communicates()) return false;
    Add(kernel.activity, {&Resolve(kernel.call), 1});
    return true;
  }

  bool PairWithOperator(CommunicationKernel& kernel) {
    HostCall* host = m_operators.LauncherOf(kernel, LaunchOf(kernel));
    if (host == nullptr) return false;
    const auto group = m_libraryGroups.Find(m_trace.Text(kernel.source), kernel.ranks);
    if (!group) return false;
    host->call.entry.group = *group;
    AddKernelOf(*host, kernel);
    return true;
  }

  /// The calls of batch_isend_irecv, or of any other NCCL group, launch one kernel at its end.
  bool PairWithBatch(const CommunicationKernel& kernel) {
    std::vector<HostCall*> pending;
    if (const auto launch = LaunchOf(kernel)) {
      pending = m_calls.PendingAt(*launch);
    } else {
      constexpr std::size_t kMostThreads = 64;
      const std::vector<std::int64_t>& threads = m_calls.Threads();
      for (std::size_t i = 0; i < std::min(threads.size(), kMostThreads) && pending.empty(); ++i) {
        pending = m_calls.PendingAt({threads[i], kernel.activity.start});
      }
    }
    if (pending.empty()) return false;
    std::vector<TraceEntry>& batch = m_batches.emplace_back();
    for (HostCall* host : pending) {
      host->hasKernel = true;
      batch.push_back(Resolve(host->call));
    }
    // A group of one launches nothing, so its calls do not account for the kernel.
    const auto isAlone = [&](const TraceEntry& entry) {
      return m_trace.groups[entry.group].size == 1;
    };
    if (std::ranges::all_of(batch, isAlone)) batch.push_back(UnsimulatedEntryOf(kernel));
    Add(kernel.activity, batch);
    return true;
  }

  static TraceEntry UnsimulatedEntryOf(const CommunicationKernel& kernel) {
    return {.operation = &kComputeOperation, .type = kernel.source, .isUnsimulated = true};
  }

  void AddUnsimulated(CommunicationKernel& kernel) {
    kernel.call.entry = UnsimulatedEntryOf(kernel);
    Add(kernel.activity, {&kernel.call.entry, 1});
  }

  ProfileEvents& m_events;
  RankTrace& m_trace;
  HostCalls m_calls;
  HostCalls m_operators;
  LibraryGroups m_libraryGroups;
  std::deque<std::vector<TraceEntry>> m_batches;
};

}  // namespace

void AppendProfile(ProfileEvents events, RankTrace& trace, TraceBuilder& builder) {
  KernelPairing(events, trace, builder).Append();
}

}  // namespace railyard
