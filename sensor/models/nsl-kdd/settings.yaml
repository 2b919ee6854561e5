# Rebuilds this bundle, from the root of the repository:
#
#   flowhawk-train fit --recipe ann-svm-rf --config sensor/models/nsl-kdd/settings.yaml --name nsl-kdd \
#       --data KDDTrain+.txt.xz --test KDDTest+.txt.xz --out sensor/models/nsl-kdd --no-report
#
# NSL-KDD: M. Tavallaee, E. Bagheri, W. Lu and A. Ghorbani, "A Detailed Analysis of the KDD CUP 99 Data Set", CISDA 2009.
target: category
features: sensor
false_alarms: 0.002
selection: none

# Every connection goes through this graph, so it is kept small.
layers: [64, 32, 16]
dropout: [0.1]
pieces: 0
svm_kernel: linear
meta_trees: 16
meta_depth: 6
meta_weight: 1
