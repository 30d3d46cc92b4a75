# Pushing the tag vVERSION tests that commit, and drafts a release with the source archive and an image for each
# architecture. The images are also pushed, if the repository has the variable IMAGE_REPOSITORY, such as
# registry.example.com/team/kpad, and the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:13
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # `make compat` reads the last release.
          persist-credentials: false
      - name: Check that the tag names the version
        run: |
          test "$GITHUB_REF_NAME" = "v$(cat VERSION)" ||
            { echo "::error::The tag is $GITHUB_REF_NAME, but VERSION says $(cat VERSION)."; exit 1; }
      - name: Let git read the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make test
      - run: make compat

  image:
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: make image ARCH=${{ matrix.arch }}
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: build/kpad-*-image-*.tar
          if-no-files-found: error

  publish:
    needs: [test, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: build
          merge-multiple: true
      - run: make dist
      - name: Push the images under one name
        if: vars.IMAGE_REPOSITORY != ''
        env:
          IMAGE_REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          printenv REGISTRY_PASSWORD | buildah login --username "$REGISTRY_USER" --password-stdin "${IMAGE_REPOSITORY%%/*}"
          make push IMAGE="$IMAGE_REPOSITORY:$(cat VERSION)"
      - name: Draft the release
        working-directory: build
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum kpad-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes kpad-* SHA256SUMS
