title: Slowdown under HPCC, DCQCN, TIMELY and DCTCP on a 320-host fat tree
paper: Li et al., "HPCC - High Precision Congestion Control", SIGCOMM 2019, figure 11
set_up: |
  The paper's fat tree, with the settings of its simulator. Flows arrive at 30% load with 60-to-1
  incasts of 500 kB that add 2%, or at 50% load. They do so for only 1 ms, and their sizes come from
  mostly-small.txt in place of Facebook's Hadoop sizes, so compare the order and not the values.

constants:
  duration: 1ms
variants:
  traffic:
    30% and incast: --load 0.3 --incast 60 --incast-size 500kB --incast-load 0.02
    50%: --load 0.5
  scheme: {HPCC: hpcc, DCQCN: dcqcn, TIMELY: timely, DCTCP: dctcp}
short:
  duration: 100us

inputs: [fat-tree.txt, ../../flow-sizes/mostly-small.txt]
commands:
  - railyard flows --model hpcc -n fat-tree.txt --cdf mostly-small.txt $traffic --duration $duration
    --set CC_MODE=$scheme --set FCT_OUTPUT_FILE=/dev/null -o .

measures:
  slowdown: {file: slowdown.csv, column: p95, by: [traffic, scheme, max_bytes]}
  small:
    title: Slowdown of flows under 10 kB, 95th percentile
    file: flows.csv
    column: slowdown
    where: {bytes: [0, 10000]}
    by: [traffic, scheme]
    reduce: p95
  large:
    title: Slowdown of flows from 1 MB, median
    file: flows.csv
    column: slowdown
    where: {bytes: [1e6, 1e12]}
    by: [traffic, scheme]
    reduce: median
  pauses: {title: PFC pauses, file: summary.json, column: network.pfc_pauses, by: [traffic, scheme]}
  gain:
    title: The most by which HPCC shortens DCQCN's 95th percentile, over sizes and loads
    unit: "%"
    from: slowdown/*/HPCC
    against: slowdown/*/DCQCN
    reduce: min
    scale: -1
    published:
      - source: HPCC's abstract, as the largest gain in all of the paper's experiments
        standing: primary
        values: {"": 95}

findings:
  - {claim: Small flows finish sooner than under DCQCN, value: small/*/HPCC, below: small/*/DCQCN}
  - {claim: Small flows finish sooner than under TIMELY, value: small/*/HPCC, below: small/*/TIMELY}
  - {claim: Small flows finish sooner than under DCTCP, value: small/*/HPCC, below: small/*/DCTCP}
  - {claim: Large flows pay for HPCC's telemetry and spare bandwidth, value: large/50%/HPCC,
     above: large/50%/DCQCN, full_only: true}
  - {claim: HPCC causes no pause, value: pauses/*/HPCC, below: 1}
  - {claim: The incasts make DCQCN pause, value: pauses/30% and incast/DCQCN, above: 0}
  - {claim: The incasts make TIMELY pause, value: pauses/30% and incast/TIMELY, above: 0}

figure:
  - {lines: slowdown/30% and incast, title: 30% load and incasts, x: Flow size (bytes), log_x: true,
     y: "Slowdown, 95th percentile", log_y: true}
  - {lines: slowdown/50%, title: 50% load, x: Flow size (bytes), log_x: true,
     y: "Slowdown, 95th percentile", log_y: true}
