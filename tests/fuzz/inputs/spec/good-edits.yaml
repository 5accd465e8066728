shape: rail-optimised
gpus: 32
nics_per_server: 2
spines: 4
nvswitches: 2
edits:
  - {from: tor 0, to: spine 3, remove: true}
  - {from: gpu 0-7, count: 1, rate: 100 Gbps, delay: 1us, loss: 0.1}
