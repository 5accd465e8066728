topology: {shape: rail-optimised, gpus: 8, gpus_per_server: 4}
workload: {layers: 1, hidden: 64, heads: 2, seq: 16, vocab: 128, gpus: 8, tp: 2}
flags: {no-report: true}
seeds: 1
grid:
  topology.nic_rate: [25Gbps, 400Gbps]
