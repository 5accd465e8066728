title: ECMP against packet spraying for a ring AllReduce
paper: After Gangidi et al., "RDMA over Ethernet for Distributed AI Training at Meta Scale", SIGCOMM 2024
set_up: |
  Eight servers of eight GPUs, each under its own ToR with eight 400 Gbit/s uplinks, run eight ring
  AllReduces of 128 MiB whose every hop crosses a spine. Each result is the mean of five hashes.
  The set-up is ours. The paper measured far larger clusters, and gives no number for spraying.

constants:
  bytes: 134217728
variants:
  balancer:
    ECMP: --set LOAD_BALANCER=ecmp
    4 QPs: --set LOAD_BALANCER=ecmp --set QPS_PER_CONNECTION=4
    16 QPs: --set LOAD_BALANCER=ecmp --set QPS_PER_CONNECTION=16
    spraying: --set LOAD_BALANCER=spray
    adaptive: --set LOAD_BALANCER=adaptive
  seed: [1, 2, 3, 4, 5]
short:
  bytes: 16777216
  seed: [1]

files:
  workload.txt: |
    HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 8 ep: 1 pp: 1 vpp: 1 ga: 1 all_gpus: 64 checkpoints: 0 checkpoint_initiates: 0
    1
    all_reduce -1 1 NONE 0 1 NONE 0 1 ALLREDUCE $bytes 1
commands:
  - railyard topo -g 64 -npa 8 -psn 8 -o topology.txt
  - railyard run --model simai --set SERIALISATION_ROUNDING=ns
    -n topology.txt -w workload.txt --set AS_SEND_LAT=2 $balancer
    --seed $seed -o .

measures:
  busbw: {title: Bus bandwidth, unit: GB/s, file: collectives.csv, column: busbw_gbs, by: [balancer]}
  gain:
    title: Gain over ECMP
    unit: "%"
    from: busbw
    against: busbw/ECMP
    by: [balancer]
    published:
      - source: Meta's paper, as the most that several QPs gained in production; not for 16 as such
        standing: secondary
        values: {16 QPs: 40}

findings:
  - {claim: Hash collisions cost ECMP over a quarter of the NIC's 50 GB/s, value: busbw/ECMP,
     below: 37.5}
  - {claim: More queue pairs win some of it back, value: busbw/16 QPs, above: busbw/ECMP, times: 1.1,
     full_only: true}
  - {claim: Spraying wins back more, value: busbw/spraying, above: busbw/16 QPs}
  - {claim: Spraying comes within 10% of the NIC's rate, value: busbw/spraying, above: 45,
     full_only: true}

figure:
  - {bars: busbw, title: Ring AllReduce across spines, x: Load balancing, y: Bus bandwidth (GB/s)}
