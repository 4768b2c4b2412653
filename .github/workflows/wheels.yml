name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
        distribution: [tokenizers, core]
        include:
          - {distribution: tokenizers, folder: ., test: lodestar gate}
          - {distribution: core, folder: core, test: "python {project}/tools/try_core.py"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.symlinks true # core/ is made of links, which Windows may leave out.
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pipx run --spec "cibuildwheel>=3.2,<5" cibuildwheel ${{ matrix.folder }} --output-dir dist
        env:
          CIBW_ARCHS: auto64
          CIBW_BUILD: cp311-* cp312-* cp313-* cp314-*
          CIBW_SKIP: "*-musllinux_*"
          # The default suite has patterns that only Oniguruma matches. Linux on Arm has no wheel of it.
          CIBW_TEST_EXTRAS: regex
          CIBW_TEST_SKIP: "*-manylinux_aarch64"
          CIBW_TEST_COMMAND: ${{ matrix.test }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.distribution }}-${{ matrix.os }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - run: pipx run build --sdist --outdir dist core
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
