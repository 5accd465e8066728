# Each 800G NIC has a 200G port on each of four networks that share no switch.
shape: fat-tree
gpus: 512
gpu_type: B200
nvlink_rate: 900GB/s
nic_rate: 800Gbps
planes: 4
radix: 128
