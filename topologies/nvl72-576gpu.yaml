# Eight racks, each one NVLink domain of 72 GPUs and 18 NVSwitches. A tray's four NICs are the rails.
shape: rail-optimised
gpus: 576
gpu_type: GB200
gpus_per_server: 72
nvswitches: 18
nvlink_rate: 900GB/s
nic_rate: 400Gbps
rails: 4
radix: 64
