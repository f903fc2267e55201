name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian 12 has the driver versions that docs/drivers.md lists.
    container:
      image: rust:bookworm
      # The tests make user, mount and network namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
