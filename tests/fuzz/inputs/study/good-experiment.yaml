title: t
constants: {size: 1MB, flag: --incast-size $size}
variants: {cc: [hpcc, dcqcn], n: {few: 2, many: 8}}
short: {size: 1kB}
files: {a.conf: CC_MODE $cc}
commands: [railyard flows --incast $n $flag]
measures:
  fct: {file: flows.csv, column: fct_us, by: [cc, n], reduce: p99, where: {src: [0, 4]}}
  gain: {from: fct/hpcc, against: fct/dcqcn, by: [n], published: [{source: s, standing: primary, values: {few: 1}}]}
findings: [{claim: c, value: gain, near: published, within: 0.1}]
figure: [{bars: fct, y: time}]
