title: Dual plane against single plane, with two ToRs for each NIC
paper: Qian et al., "Alibaba HPN - A Data Center Network for Large Language Model Training", SIGCOMM 2024
set_up: |
  128 GPUs, each with a 200 Gbit/s port on two ToRs, form four rail-optimised segments under 120
  spines. Eight ring AllReduces of 128 MiB cross the segments, with eight queue pairs a connection.
  Each result is the mean of five hashes. The set-up is ours; the paper's segments have 1,024 GPUs.

constants:
  bytes: 134217728
variants:
  planes: {single plane: "", dual plane: --dp}
  seed: [1, 2, 3, 4, 5]
short:
  bytes: 16777216
  seed: [1]

files:
  workload.txt: |
    HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 8 ep: 1 pp: 1 vpp: 1 ga: 1 all_gpus: 128 checkpoints: 0 checkpoint_initiates: 0
    1
    all_reduce -1 1 NONE 0 1 NONE 0 1 ALLREDUCE $bytes 1
commands:
  - railyard topo -topo AlibabaHPN $planes -g 128 -npa 4 -o topology.txt
  - railyard run --model simai --set SERIALISATION_ROUNDING=ns
    -n topology.txt -w workload.txt --set AS_SEND_LAT=2
    --set QPS_PER_CONNECTION=8 --seed $seed -o .

measures:
  busbw: {title: Bus bandwidth, unit: GB/s, file: collectives.csv, column: busbw_gbs, by: [planes]}
  longest: {file: links.csv, column: max_queue_bytes, where: {to: [0, 127], gbps: 200},
            by: [planes, seed], reduce: max, scale: 0.001, unit: kB}
  queue: {title: Longest queue from a ToR to a NIC, unit: kB, from: longest, by: [planes]}
  gain:
    title: Dual plane's gain in bandwidth
    unit: "%"
    from: busbw/dual plane
    against: busbw/single plane
    published:
      - source: &source HPN, on dual plane for traffic between segments, on hardware
        standing: unverified
        values: {"": 71.6}
  relief:
    title: Dual plane's cut in that queue
    unit: "%"
    from: queue/dual plane
    against: queue/single plane
    scale: -1
    published:
      - {source: *source, standing: unverified, values: {"": 91.8}}

findings:
  - {claim: Dual plane removes most of the queue at the last hop, value: relief, above: 50}
  - {claim: Dual plane is faster, value: gain, above: 0}
  - {claim: It gains as much as published, value: gain, near: published, within: 0.25,
     full_only: true}

figure:
  - {bars: busbw, title: AllReduce across segments, y: Bus bandwidth (GB/s)}
  - {bars: queue, title: Last hop, y: Longest queue (kB)}
