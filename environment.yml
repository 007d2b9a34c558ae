channels: [conda-forge]
dependencies:
  - vtk=9.6.2
  - libitk-devel=5.4.7
  - qt6-main=6.12.0
  - glm=1.0.3
  - eigen=5.0.1
  - tbb-devel=2023.1.0
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - libzip=1.12.1
  - zlib=1.3.2
  - libtiff=4.7.2
  - hdf5=1.14.6
  - pugixml=1.15
  - zlib-ng=2.3.3
  - libdeflate=1.25
  - zstd=1.5.7
  - lz4-c=1.10.0
  - blosc=1.21.6
  - gemmi=0.7.5
  - libcurl=8.23.0
  # The Python module, and what its tests and its manual use.
  - python=3.12
  - nanobind=2.12.0
  - numpy=2.5
  - pandas=3.0.6
  - nibabel=5.4.2
  - distributed=2026.8.0
  - pytest=9.1.1
  # Run as programs, and not linked.
  - dcm2niix=1.0.20260724
  - ffmpeg=9.0.2
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - gxx_linux-64=14.4.0
  - libgl-devel=1.7.0
  - libegl-devel=1.7.0
  - clang-tools=22.1.0
  # For the headers that clang-tidy needs, and for the sanitizers and libFuzzer.
  - clang-22=22.1.5
  - ruff
  - mypy
  - pkg-config=0.29.2
  # With VOXLOOM_CUDA=OFF, ./run leaves out the lines that follow.
  - cuda-version=13.0
  - cuda-nvcc=13.0.88
  - cuda-cudart-dev=13.0.96
  - libcufft-dev=12.0.0.61
  - cuda-cccl=13.0.85
