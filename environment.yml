# For a machine with no root. docs/installing.md says how to use it.
name: copse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7
  - gxx=13
  - pkg-config
  - openmpi
  - tbb-devel
  - eigen=3.4
  - libhwy
  - gmock
  - cli11
  - fmt
  - nlohmann_json
  - hdf5[version=">=2",build=nompi*]  # Earlier builds have no file for pkg-config.
  - cfitsio
  - zlib
  - zstd
  - libzip
  - liblzf
  - libparquet
  - laszip
  - python
  - pip
  - pybind11
  - mpi4py
  - tqdm
  - numpy
  - matplotlib-base
  - h5py
  - astropy-base
  - pytest
  - scikit-learn
  - pandas
  - pyarrow
  - laspy
  - lazrs-python
