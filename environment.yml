channels:
  - conda-forge
dependencies:
  - trunk=0.21.14
  - kubo=0.40.1
  - jq=1.8.2
  - xz=5.8.3
