# Every parameter of every study. config/README.md says what each key means.
seed: 0
scale: 1
data_folder: null
