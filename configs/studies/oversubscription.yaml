# How far can the spine be thinned before a data-parallel job notices?
name: Spine oversubscription
topology: {shape: fat-tree, gpus: 64, nic_rate: 200Gbps, nics_per_tor: 16}
workload: {model: gpt3-760m, layers: 2, vocab: 8192, gpus: 64, tp: 8, global_batch: 128, micro_batch: 8}
seeds: 3
grid:
  topology.oversubscription: [1, 2, 4, 8]
  set.LOAD_BALANCER: [ecmp, spray]
