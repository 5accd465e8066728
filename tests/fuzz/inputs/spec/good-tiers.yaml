shape: fat-tree
gpus: 64
gpus_per_server: 4
tiers: 3
radix: [8, 8]
oversubscription: "1:1"
planes: 2
nic_rate: 400G
sites: 2
site_links: 4
site_delay: 10us
