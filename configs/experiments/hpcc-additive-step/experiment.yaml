title: HPCC's additive step and the queue of a 16-to-1 incast
paper: Li et al., "HPCC - High Precision Congestion Control", SIGCOMM 2019, figure 14
set_up: |
  Sixteen long flows share a 100 Gbit/s port for 10 ms, and its queue is sampled every microsecond.
  The 5% of spare bandwidth has room for additive steps of about 150 bytes a round trip. Full scale.

constants:
  end: 10ms
  samples: 10000
variants:
  # Bytes a round trip, and the same as a rate over the base round trip of 4.17 us.
  step: {25: 48Mbps, 50: 96Mbps, 100: 192Mbps, 150: 288Mbps, 300: 576Mbps}
short:
  end: 5ms
  samples: 5000
  step: {150: 288Mbps, 300: 576Mbps}

inputs: [rack.txt]
commands:
  - railyard flows --model hpcc -n rack.txt --incast 16 --incast-size 1GB --incast-receiver 0
    --set CC_MODE=hpcc --set RATE_AI=$step --set SIMULATOR_STOP_TIME=$end
    --monitor --set MON_NODES=17 --set QLEN_MON_INTERVAL=1 --set BW_MON_INTERVAL=1000 -o .
stops_early: true

measures:
  queue:
    title: 95th percentile of the queue, by step in bytes
    unit: kB
    file: queues.csv
    column: bytes
    where: {peer: 0}
    by: [step]
    samples: $samples
    reduce: p95
    scale: 0.001
    published:
      - source: HPCC, figure 14. For the smaller steps it gives only a bound of 4 kB
        standing: secondary
        values: {300: 13}
  small: {from: queue, where: {step: [0, 150]}, by: [step], unit: kB}

findings:
  - {claim: Steps of up to 150 bytes keep the queue within 4 kB, value: small, below: 4,
     full_only: true}
  - {claim: A step of 300 bytes leaves a standing queue, value: queue/300, above: queue/150, times: 2}
  - {claim: That queue is as long as published, value: queue/300, near: published, within: 0.25,
     full_only: true}

figure:
  - bars: queue
    title: 16-to-1 incast under HPCC
    x: Additive step (bytes a round trip)
    y: Queue, 95th percentile (kB)
