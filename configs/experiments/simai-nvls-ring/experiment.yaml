title: NVLS against a ring for an AllReduce in one server
paper: SimAI's tutorial (docs/Tutorial.md in github.com/aliyun/SimAI), "RING VS NVLS"
set_up: |
  Four servers of eight H100s each run an AllReduce. As in the tutorial, NVLS and the ring have
  different NVLink rates (1,360 and 1,440 Gbit/s) and send latencies (12 and 2 us). Full scale.

variants:
  method:
    NVLS: {nvlink: 1360Gbps, keys: --set AS_SEND_LAT=12 --set AS_NVLS_ENABLE=1}
    ring: {nvlink: 1440Gbps, keys: --set AS_SEND_LAT=2 --set AS_PXN_ENABLE=1}
  mib: {16: 16777216, 32: 33554432, 64: 67108864, 128: 134217728, 256: 268435456, 512: 536870912}
short:
  mib: {16: 16777216, 32: 33554432}

files:
  workload.txt: |
    HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 8 ep: 1 pp: 1 vpp: 1 ga: 1 all_gpus: 32 checkpoints: 0 checkpoint_initiates: 0
    1
    all_reduce -1 1 ALLREDUCE $mib 1 NONE 0 1 NONE 0 1
commands:
  - railyard topo --ro -g 32 -gt H100 -bw 400Gbps -nvbw $nvlink -o topology.txt
  - railyard run --model simai --set SERIALISATION_ROUNDING=ns
    -n topology.txt -w workload.txt $keys -o .

measures:
  busbw:
    title: Bus bandwidth, by algorithm and MiB
    unit: GiB/s
    file: collectives.csv
    column: busbw_gbs
    by: [method, mib]
    scale: 0.9313225746  # GB to GiB
    published:
      - source: SimAI's tutorial, the table under "RING VS NVLS"
        standing: primary
        values: {NVLS/16: 148.88, NVLS/32: 178.04, NVLS/64: 197.38, NVLS/128: 208.70,
                 NVLS/256: 214.87, NVLS/512: 218.09,
                 ring/16: 141.84, ring/32: 153.68, ring/64: 160.60, ring/128: 163.85,
                 ring/256: 165.72, ring/512: 166.68}

findings:
  - {claim: NVLS beats the ring at every size, value: busbw/NVLS, above: busbw/ring}
  - {claim: Every number agrees with the table, value: busbw, near: published, within: 0.02}

figure:
  - {bars: busbw, title: AllReduce over eight H100s, x: Size (MiB), y: Bus bandwidth (GiB/s)}
