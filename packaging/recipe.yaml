# rattler-build build -r packaging -c conda-forge builds this checkout, or with VOXLOOM_GIT set, that repository's main.
package:
  name: voxloom
  version: 0.2.0

source:
  - if: env.exists("VOXLOOM_GIT")
    then:
      git: ${{ env.get("VOXLOOM_GIT", default="") }}
      branch: main
    else:
      path: ..

build:
  script:
    - cmake -S . -B build-package -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DVOXLOOM_BUNDLE=OFF -DVOXLOOM_TESTS=OFF -DPython_EXECUTABLE="$PYTHON"
    - cmake --build build-package -j "$CPU_COUNT"
    - cmake --install build-package

# The versions are those of environment.yml.
requirements:
  build:
    - gxx_linux-64 14.4.*
    - sysroot_linux-64 2.34.*
    - cuda-version 13.0.*
    - cuda-nvcc_linux-64 13.0.*
    - cmake
    - ninja
    - pkg-config
  host:
    - python 3.12.*
    - nanobind 2.12.*
    - numpy
    - vtk-base 9.6.2.*
    - vtk-io-ffmpeg 9.6.2.*
    - libitk-devel 5.4.7.*
    - qt6-main 6.12.*
    - glm 1.0.*
    - eigen 5.0.*
    - tbb-devel
    - cli11
    - nlohmann_json
    - libzip
    - zlib
    - libtiff
    - hdf5 1.14.6.*
    - pugixml
    - zlib-ng
    - libdeflate
    - zstd
    - libcurl
    - lz4-c
    - blosc
    - dcm2niix
    - gemmi 0.7.5.*
    - libgl-devel
    - libegl-devel
    - libopengl-devel
    - cuda-version 13.0.*
    - cuda-cudart-dev
    - cuda-cudart-static
    - libcufft-dev
    - cuda-cccl
  run:
    - numpy >=2
    - pandas
    - nibabel
    - dcm2niix
    - ffmpeg
    - libitk 5.4.7.*
    - gemmi 0.7.5.*
    - libegl
    - libopengl

tests:
  - script:
      - voxloom segment demo:segment -o labels.nii --preset nuclei --device cpu
      - python -c "import voxloom; assert len(voxloom.segment('demo:segment', preset='nuclei').table) > 0"
      - test -s "$PREFIX/share/applications/voxloom.desktop"

about:
  summary: Live tractography, segmentation, tracing and reconstruction of 3D images on the GPU
  license: MIT
  license_file: [LICENSE, NOTICES.md]
