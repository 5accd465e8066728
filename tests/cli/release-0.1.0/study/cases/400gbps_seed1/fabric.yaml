shape: rail-optimised
gpus: 8
gpus_per_server: 4
nic_rate: 400Gbps
