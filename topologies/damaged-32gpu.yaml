# Two NICs to a server. One uplink is missing, and another has come up at a quarter of its rate.
shape: rail-optimised
gpus: 32
nics_per_server: 2
spines: 4
edits:
  - {from: tor 0, to: spine 3, remove: true}
  - {from: tor 1, to: spine 0, rate: 100Gbps}
