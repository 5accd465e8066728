# A switch for each rail, and no spines. Traffic changes rails over NVLink.
shape: rail-only
gpus: 256
nic_rate: 400Gbps
radix: 64
