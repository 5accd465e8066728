# Two halls of 128 GPUs, 2 km of fibre apart, with a quarter of the bandwidth between them.
shape: rail-optimised
gpus: 256
nic_rate: 400Gbps
radix: 32
sites: 2
site_links: 16
site_rate: 800Gbps
site_delay: 10us
