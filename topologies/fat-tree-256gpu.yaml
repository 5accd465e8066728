# No rails: four servers to a ToR, and 800G uplinks with half the capacity of the NICs.
shape: fat-tree
gpus: 256
nic_rate: 400Gbps
uplink_rate: 800Gbps
nics_per_tor: 32
oversubscription: 2
spines: 4
