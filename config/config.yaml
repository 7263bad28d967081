# Every parameter of every study. config/README.md says what each key means.
seed: 0
scale: 1
data_folder: null
summaries: null
style: paper

# Overview
# --------

main_findings:
  leaving: 0.1
  step: 0.5
  samples: [100, 1000, 1e4, 1e5, 1e6, 1e7]

chain_diagram:
  leaving: 0.1
  epsilon: 0.2
  samples: 120

reading_order:
  samples: 12
  size: 3
  gap: 1

# Finite chains
# -------------

mixing:
  leavings: [0.5, 0.499, 0.3, 0.25, 0.1, 0.03, 0.01, 0.001]
  shown_leaving: 0.25
  conditions: [2, 3, 10, 1000]
  dimensions: [1, 2, 4, 10]
  random_chains: 100
  coupled_leaving: 0.1
  spacings: [1, 4, 8, 12, 16, 20, 24]
  replicates: 20000

bias_lower_bound:
  condition: 10
  leavings: [0.5, 0.1, 0.02]
  step: 0.5
  most_samples: 4000
  simulated_samples: [10, 30, 100, 300, 1000]
  replicates: 10000

agnostic_lower_bound:
  dimension: 4
  leavings: [0.2, 0.1, 0.05, 0.02, 0.01]
  samples: 1e5
  step: 0.25
  exponent: 1
  replicates: 400
  grid_dimensions: [1, 2, 3, 10, 30]
  random_chains: 50

sgd_bias:
  steps: [0.1, 0.25, 0.5]
  leavings: [0.02, 0.05, 0.1, 0.25, 0.5, 0.8]
  samples: 1e4
  risk_step: 0.5
  risk_leavings: [0.1, 0.25, 0.5]
  most_samples: 1e8
  simulated_samples: [30, 300, 3000, 3e4, 3e5]
  replicates: 200

sgd_variance:
  dimension: 4
  steps: [0.1, 0.4]
  leavings: [0.4, 0.2, 0.1, 0.05, 0.02, 0.01]
  samples: 5e4
  replicates: 400
  grid_dimensions: [2, 4, 10]

data_drop:
  leaving: 0.1
  step: 0.5
  exponents: [5, 1]
  most_samples: 1e8
  simulated_samples: [1e3, 1e4, 1e5, 1e6]
  sweep_samples: 1e6
  simulated_spacings: [2, 5, 10, 20, 100, 1000]
  replicates: 200
  grid_leavings: [0.2, 0.01]
  grid_rounds: [2, 20, 1000, 1e6]
  random_chains: 40

parallel_sgd:
  dimension: 4
  step: 0.4
  exponent: 6
  mixing_times_apart: 5
  leavings: [0.4, 0.2, 0.1, 0.05, 0.02, 0.01]
  samples: 1e6
  distant_leaving: 0.1
  most_samples: 1e7
  simulated_samples: [1e4, 3e4, 1e5, 3e5]
  replicates: 100
  grid_leavings: [0.3, 0.05]
  grid_rounds: [2, 20, 200, 1e5]
  random_chains: 30

# The autoregressive chain
# ------------------------

ar_mixing:
  dimensions: [1, 10, 100, 10000]
  epsilons: [0.5, 0.21, 0.1, 0.01]
  probabilities: [1e-12, 1e-8, 1e-5, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99, 0.999]
  points: 40

ar_sgd_lower_bound:
  dimensions: [10, 100, 1000]
  proof_epsilons: [0.71, 0.9, 1]
  proof_steps: [0.01, 0.049]
  slow_epsilons: [0.21, 0.05]
  slow_steps: [0.003, 0.03, 0.2, 1, 1.5]
  replicates: 64

replay:
  authors: {dimension: 100, epsilon: 0.01, samples: 1e8, other_samples: 1e7}
  everyone: {dimension: 40, epsilon: 0.05, samples: 1e7, other_samples: 3e6}
  step: 0.2
  mini_batch_step: 1
  noise: 1e-3
  replicates: 8
  shards: 2

replay_true_size:
  epsilons: [0.21, 0.05]
  replicates: 32
  runs: 8
  buffers: 96

replay_scaling:
  dimension: 100
  variance_dimension: 20
  epsilons: [0.2, 0.1, 0.05, 0.02, 0.01]
  coarse_epsilons: [0.2, 0.1, 0.05, 0.025]
  step: 0.2
  mini_batch_step: 1
  fixed_buffer: 25
  effort: 3200
  coarse_effort: 800
  variance_length: 10
  true_size_epsilons: [0.21, 0.15]
  true_size_buffers: 8
  short_buffers: 300
  shards: 2

replay_spectrum:
  epsilons: [0.21, 0.1]
  grid_points: 12
  sampled_epsilon: 0.21
  sampled_buffer: 500
  dimension_powers: [0.5, 0.7, 4]
  replicates: 8

# Beyond the paper
# ----------------

league:
  samples: [256, 1024, 4096, 16384, 65536, 262144, 1048576]
  most_simulated: 16384
  start_risk: 1
  sizes: [4, 32, 256]
  steps_per_doubling: 2
  leaving: 0.1
  axes_leaving: 0.02
  dimension: 8
  epsilon: 0.1
  noise_variance: 0.01
  persistence: 0.9
  trials: 16
  replicates: 96
  shards: 4

temporal_difference:
  reach: 4
  features: 3
  discount: 0.9
  step: 0.25
  size: 8
  steps: [0.002, 0.004, 0.03, 0.25]
  most_samples: 1e8
  most_scheduled: 1e5
  simulated_samples: [320, 3200, 16000]
  replicates: 100

# RIDDLE's theorems
# -----------------

sketch_estimator:
  cells: 32
  row_counts: [24, 96, 384, 1536]
  failure: 0.05
  penalty: 0.1
  replicates: 100

lsh_kernel:
  distances: [0.03, 0.1, 0.3, 1, 3, 10, 30]
  dimensions: [1, 3, 10]
  n_rows: 5e4
  frequencies: 12
  grid_sides: [4, 8, 16, 24]
  tolerance: 0.05

forgetting_bound:
  rates: [0.01, 1, 10, 100, 1000]
  rate_cells: 32
  rate_replicates: 20
  cell_counts: [32, 256, 4096, 65536]
  n_rows: 100
  epochs: 2
  components: 50
  replicates: 5

counter_shift:
  cell_counts: [4, 32, 256, 4096, 65536]
  n_rows: 40
  shown_cells: 32
  shown_rows: 3

# RIDDLE's experiments
# --------------------

sketch_size:
  sizes:
    - {cells: 16, rows: 500}
    - {cells: 32, rows: 500}
    - {cells: 64, rows: 1000}
    - {cells: 64, rows: 2000}
    - {cells: 32, rows: 4000}
  families: [simhash, offset, l2, axis]
  folds: 5
  repeats: 4

retention_sample:
  test_every: 5
  validate_every: 8
  sizes: {rows: 500, cells: [65536], components: [50], caution: [0.7, 0.3, 0.5, 0.85, 1], update_scale: [1], rule: [auto]}
  methods:
    network: {hidden: [128], rate: 1e-3, update_rate: [1e-3, 1e-5, 1e-4, 1e-2], epochs: 40, patience: 2, batch: 128}
    replay: {buffer: 200, share: [0.2], update_rate: [1e-3, 1e-5, 1e-4, 1e-2, 0.1]}
    neighbours: [3, 1, 9]
    ridge: {features: 1000, gamma: [1, 0.25, 0.5, 2], penalty: [0.1, 0.001, 0.01, 1]}
    appendix: {cells: 32, step: [1, 0.01, 0.1, 10, 100], epochs: [5], update_scale: [1, 0.3, 0.14, 0.1, 0.07, 0.05, 0.035, 0.025, 0.018, 0.01]}
  plotted_cells: [32, 256, 4096, 65536]
  replicates: 3
  shards: 3

class_incremental_sample:
  test_every: 5
  validate_every: 8
  orders: [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [8, 4, 7, 0, 1, 2, 5, 9, 6, 3]]
  tasks: [10]
  rivals:
    root: [true]
    shrinkage: [0.1]
    ridge: {features: [700], gamma: [0.005], penalty: [0.1, 0.001, 0.01, 1]}
    convolution: null
    network: {hidden: [32], rate: 3e-3, update_rate: 1e-3, epochs: 4, patience: 2, batch: 128}
    task_epochs: 2
    update_rates: [1e-5, 1e-4, 1e-2]
    seeds: 2
    replay: {buffer: 200, share: [0.5], update_rate: [3e-3]}
  appendix: {rows: 100, cells: 32, step: [0.1, 1e-3, 0.01, 1], epochs: [1], update_scale: [1]}
  sketches:
    - {method: defaults, rows: null, orders: 2, tasks: [10]}
    - {method: patches, rows: 64, orders: 2, tasks: [10]}
  exact_rows: 16

# Your own chain
# --------------

# A machine that idles, works or is overloaded. The features are 1 and its load; the response, its power, is
# not linear in the load. docs/own-chain.md says how to put your chain here.
own_chain:
  transition:
    - [0.95, 0.05, 0.00]
    - [0.02, 0.96, 0.02]
    - [0.00, 0.20, 0.80]
  behaviour: null
  initial: null
  features: [[1, -1], [1, 0], [1, 1]]
  response: [0.2, 0.5, 2]
  noise_variance: 0
  discount: 0
  trace: 0
  start: 0
  step: null
  instances: null
  samples: 1e6
  most_simulated: 1e5
  replicates: 200

# Real data: retention
# --------------------

# From here on, validation data chooses from each list of a setting's values. The first is the untuned one.
retention:
  validate_every: 10
  replicates: 3
  pairs_rows: [mnist, cifar10, tiny_imagenet, news20]
  methods:
    network:
      hidden: [256]
      rate: &rates [1e-3, 3e-5, 1e-4, 3e-4, 3e-3, 1e-2, 3e-2]
      update_rate: &update_rates [1e-4, 1e-6, 3e-6, 1e-5, 3e-5, 3e-4, 1e-3, 3e-3, 1e-2]
      epochs: 100
      patience: 3
      batch: 128
    replay:
      buffer: 200
      share: [0.5, 0.05, 0.2, 0.8, 0.95]
      update_rate: [3e-4, 3e-6, 1e-5, 3e-5, 1e-4, 1e-3, 3e-3, 1e-2]
    neighbours: [5, 1, 15, 45, 135]
    ridge:
      features: 4000
      gamma: &gammas [0.5, 0.06, 0.125, 0.25, 1, 2, 4]
      penalty: &penalties [0.1, 0.001, 0.01, 1, 10]
    appendix:
      cells: 32
      step: [1, 0.001, 0.01, 0.1, 10, 100]
      epochs: [5, 1, 15, 45]
      update_scale: [1, 0.3, 0.14, 0.1, 0.07, 0.05, 0.035, 0.025, 0.018, 0.012, 8e-3, 5e-3, 3e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4]
  mnist:
    rows: 500
    cells: [65536, 4096, 16384, 262144, 1048576]
    components: &few_components [50, 12, 25, 100, 200]
    caution: &cautions [0.7, 0, 0.3, 0.5, 0.85, 1]
    update_scale: &scales [1, 0.06, 0.125, 0.25, 0.5, 2, 4]
    rule: [auto]
  cifar10:
    rows: 2000
    cells: &cells [1024, 16, 64, 256, 4096, 16384]
    components: &components [128, 16, 32, 64, 256, 384]
    caution: *cautions
    update_scale: *scales
    rule: [auto, merge]
    variation: &variation [update, short, retrain, defaults, sketch, pairs]
    embedding:
      backbone: &dino facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
      size: 112
      train_per_class: 1000
      test_per_class: 500
  tiny_imagenet:
    rows: 2000
    cells: *cells
    components: *components
    caution: *cautions
    update_scale: *scales
    rule: [auto, merge]
    variation: *variation
    embedding: {backbone: *dino, size: 112, train_per_class: 50, test_per_class: 25}
  news20:
    rows: 3000
    cells: *cells
    components: *components
    caution: *cautions
    update_scale: *scales
    rule: [auto, merge]
    variation: *variation
    embedding:
      backbone: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      size: 128
      train_per_class: null
      test_per_class: null

retention_mnist:
  validate_every: 12
  sketch: {rows: 1500, cells: [262144], components: 50, caution: *cautions}
  ridge: {features: 4000, gamma: *gammas, penalty: *penalties}
  # On an update of one class its own validation loss falls for ever, so only `epochs` ends it.
  network: {hidden: [256], rate: 1e-3, update_rate: *update_rates, epochs: 12, patience: 3, batch: 128}
  replay: {buffer: 200, share: [0.5, 0.05, 0.2, 0.8, 0.95], update_rate: *update_rates}
  updates: [[5, 6, 7, 8, 9], [0, 1, 2, 3], [3, 5, 8], [4, 9], [7]]
  replicates: 3

retention_tradeoff:
  validate_every: 10
  sketch_rows: 500
  cells: 32
  recipes:
    - {centre: grey, optimiser: adam, rate: 0.02, update_rate: 0.02, batch: 256, rule: plain}
    - {centre: image, optimiser: sgd, rate: 0.5, update_rate: 0.05, batch: 128, rule: plain}
    - {centre: image, optimiser: adam, rate: 0.02, update_rate: 0.02, batch: 256, rule: plain}
    - {centre: image, optimiser: adam, rate: 0.02, update_rate: 0.02, batch: 256, rule: merge}
    - {centre: image, optimiser: adam, rate: 0.02, update_rate: 0.02, batch: 256, rule: share}
  epochs: 150
  patience: 3
  update_epochs: 100
  network: {hidden: [256], rate: 1e-3, update_rate: [1e-5, 1e-4, 1e-3], epochs: 15, patience: 3, batch: 128}
  lengths: 60
  replicates: 3

# Real data: classes that arrive in turn
# --------------------------------------

class_incremental:
  datasets: [mnist, fashion_mnist]
  validate_every: 12
  orders:
    - [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    - [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
    - [8, 4, 7, 0, 1, 2, 5, 9, 6, 3]
    - [1, 7, 3, 9, 5, 0, 6, 2, 8, 4]
    - [5, 2, 9, 6, 0, 3, 8, 1, 4, 7]
  tasks: [5, 10]
  rivals:
    root: [true, false]
    shrinkage: [1e-2, 1e-6, 1e-5, 1e-4, 1e-3, 0.1, 1]
    ridge: {features: [2000, 500, 5000, 7400], gamma: [0.01, 0.0025, 0.005, 0.02, 0.04], penalty: [0.01, 1e-4, 0.001, 0.1, 1]}
    convolution:
      features: [2048, 8000]
      side: [7, 3, 5, 9, 11]
      grid: [6, 2, 3, 4, 8, 10]
      threshold: [0, 0.3, 0.6]
      penalty: [1e-4, 3e-5, 1e-3, 1e-2] # single precision allows no less than 3e-5
    network: {hidden: [256], rate: [1e-3, 1e-4, 3e-4, 3e-3, 1e-2], update_rate: 1e-3, epochs: 30, patience: 3, batch: 128}
    task_epochs: 2
    update_rates: [1e-6, 1e-5, 3e-5, 1e-4, 3e-3]
    replay: {buffer: 2000, share: [0.5], update_rate: [1e-3, 3e-5, 1e-4, 3e-4, 3e-3, 1e-2]}
    seeds: 2
  appendix: {rows: 500, cells: 32, step: [1e-3, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 0.01, 0.1], epochs: [1], update_scale: [1]}
  sketches:
    # These give one model in any tasks, but for the scaling of the input, which the first task fixes.
    - {method: defaults, rows: null, orders: 5, tasks: [5, 10]}
    - {method: pairs, rows: null, orders: 2, tasks: [10]}
    - {method: pairs, rows: 128, orders: 2, tasks: [10]}
    - {method: patches, rows: null, orders: 2, tasks: [10]}
    - {method: patches, rows: 128, orders: 2, tasks: [10]}
  shards: 2

# Real data: expressiveness
# -------------------------

expressiveness:
  learning_rate: [1e-3, 3e-5, 1e-4, 3e-4, 3e-3, 1e-2, 3e-2, 0.1]
  leaves: [31, 3, 7, 15, 63, 127, 255, 511]
  paired_rows: 256
  search_examples: 1e4
  replicates: 2
  datasets:
    susy:
      cells: 16
      rows: 6000
      variants:
        - &simhash
          hash: simhash
          projects: [true, false]
          step: [2, 0.03, 0.06, 0.125, 0.25, 0.5, 1, 4, 8, 16, 32]
          epochs: [6, 1, 3, 12, 24]
        - &axis {<<: *simhash, hash: axis, projects: true}
      most_examples: 1e5
      baselines:
        nn1: {architecture: 300-300-300, batch_size: 128, most_epochs: 100}
        nn2: {architecture: 300-300-300-300-300, batch_size: 128, most_epochs: 100}
        patience: 5
        boosting_rate: &boosting_rates [0.1, 0.01, 0.03, 0.2, 0.4]
        most_rounds: 1000
    har:
      cells: 32
      rows: 1500
      variants: [*simhash, {<<: *axis, hash: l2}, *axis]
      baselines:
        nn1: {architecture: 300-300-300, batch_size: 64, most_epochs: 100}
        nn2: {architecture: LSTM-2Layer-32, batch_size: 64, most_epochs: 100}
        patience: 8
        boosting_rate: *boosting_rates
        most_rounds: 1000
    covtype:
      cells: 128
      rows: 1500
      variants: [*simhash, *axis]
      baselines:
        nn1: {architecture: 500-500, batch_size: 256, most_epochs: 100}
        nn2: {architecture: 500-500-500, batch_size: 256, most_epochs: 100}
        patience: 5
        boosting_rate: &quick_rates [0.1, 0.2, 0.4] # lower ones take many minutes here
        most_rounds: 2000
    connect4:
      cells: 16
      rows: 4000
      variants: [*simhash, *axis]
      baselines:
        nn1: {architecture: 500-500, batch_size: 256, most_epochs: 100}
        nn2: {architecture: 500-500-500, batch_size: 256, most_epochs: 100}
        patience: 5
        boosting_rate: *boosting_rates
        most_rounds: 1000
    mnist:
      cells: 16
      rows: 2000
      variants: &images [*simhash, {<<: *axis, hash: window}]
      baselines:
        nn1: {architecture: 500-500-500, batch_size: 256, most_epochs: 100}
        nn2: {architecture: Conv2d-Conv2d-9216-128, batch_size: 64, most_epochs: 20}
        patience: 3
        boosting_rate: *quick_rates
        most_rounds: 1000
        components: 40
    fashion_mnist:
      cells: 32
      rows: 1500
      variants: *images
      baselines:
        nn1: {architecture: 500-500, batch_size: 256, most_epochs: 100}
        nn2: {architecture: 500-500-500, batch_size: 256, most_epochs: 100}
        patience: 5
        boosting_rate: *quick_rates
        most_rounds: 1000
        components: 40
    boston:
      cells: 32
      rows: 4000
      variants: [{hash: simhash}, {hash: l2}, {hash: axis}]
      baselines:
        nn1: {architecture: 500-500, batch_size: 32, most_epochs: 500}
        nn2: {architecture: 500-500-500, batch_size: 32, most_epochs: 500}
        patience: 30
        boosting_rate: *boosting_rates
        most_rounds: 2000

# Real data: time series
# ----------------------

real_streams:
  series: [etth1, bike_sharing, beijing_pm25]
  steps: [5e-6, 1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1]
  common_step: 2e-3
  sizes: [3, 11, 31, 101, 307, 1009]
  replicates: 100
  lags: [1, 2, 24]
  holdout: 0.2
