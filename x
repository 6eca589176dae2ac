#!/usr/bin/env bash
# Builds, runs and tests Anabranch, after installing whatever is missing.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
target=${CARGO_TARGET_DIR:-$root/target}
[[ $target == /* ]] || target=$PWD/$target
export CARGO_TARGET_DIR=$target
anabranch=${ANABRANCH:-$target/release/anabranch}

usage() {
  cat <<'TEXT'
usage: ./x COMMAND

  build        build target/release/anabranch
  run ...      build, then `anabranch run ...`
  test         check formatting and lints, and run all tests
  deb          build a package for Debian, into target/debian
  fuzz [TIME]  fuzz each of our readers of files, for 60 or so many seconds
  coreutils    build GNU Coreutils with `anabranch cc`, into target/coreutils/bin;
               with --gcov, natively with counters, into target/coreutils-gcov/bin
  bench ...    run the benchmarks; see `./x bench --help`. `./x bench tests` runs the long tests
TEXT
}

say() { printf 'x: %s\n' "$*" >&2; }
die() { say "$@"; exit 2; }
have() { command -v "$1" >/dev/null; }

# All that Anabranch needs of conda-forge, and where we put it if the system lacks LLVM.
conda_packages=(clangxx=22 llvmdev=22 lld=22 compiler-rt=22 llvm-tools=22 libcxx=19 gxx libffi bubblewrap xz)
conda_llvm=${XDG_DATA_HOME:-${HOME:-$target}/.local/share}/anabranch/llvm-22
llvm_packages=(clang-22 lld-22 llvm-22 llvm-22-dev libclang-rt-22-dev)
llvm=/usr/lib/llvm-22

# Whether what we need of a Debian package is there, from that package or from elsewhere.
installed() {
  case $1 in
    clang-22) [[ -x $llvm/bin/clang ]] ;;
    lld-22) [[ -x $llvm/bin/ld.lld ]] ;;
    llvm-22) [[ -x $llvm/bin/opt ]] ;;
    llvm-22-dev) [[ -e $llvm/include/llvm-c/Core.h ]] ;;
    libclang-rt-22-dev) [[ -n $(find -L "$llvm/lib/clang" -name 'libclang_rt.asan*.a' -print -quit 2>/dev/null) ]] ;;
    g++) have "${CXX:-c++}" ;;
    libc++1-19) [[ -e $llvm/lib/libc++.so.1 || $("$llvm/bin/clang" -print-file-name=libc++.so.1 2>/dev/null) == /* ]] ;;
    libffi-dev) "${CC:-cc}" -include ffi.h -fsyntax-only -xc /dev/null 2>/dev/null ;;
    bubblewrap) have bwrap || [[ -x $llvm/bin/bwrap ]] ;;
    xz-utils) have xz || [[ -x $llvm/bin/xz ]] ;;
    nodejs) have node ;;
    python3-dev) python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ;;
    python3-pytest) [[ -d /usr/lib/python3/dist-packages/pytest ]] ;;
    lua-busted) have busted ;;
    lua-*) dpkg -s "$1" >/dev/null 2>&1 ;;
    groff-base) have groff ;;
    dpkg-dev) have dpkg-shlibdeps ;;
    gnuplot-nox) have gnuplot ;;
    python3-pip) python3 -c 'import pip' 2>/dev/null ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) have "$1" ;;
  esac
}

need() {
  local package missing=() as_root=()
  for package in "$@"; do
    installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  have apt-get || die "install these, or their equivalents on this system: ${missing[*]}"
  if ((EUID != 0)); then
    have sudo || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}${as_root:+ (with sudo)}"
  "${as_root[@]}" apt-get update -qq >&2 || say "some of apt's lists are not up to date"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 ||
    die "apt cannot install ${missing[*]}"
}

# Makes an environment in a folder with the user's conda, mamba or micromamba. It fails if there is none.
conda_create() {
  local program
  for program in "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}"; do
    have "$program" || continue
    say "installing ${*:2} from conda-forge into $1"
    "$program" create --quiet --yes --override-channels -c conda-forge -p "$@" >&2
    return
  done
  return 1
}

has_llvm_in() {
  local package
  llvm=$1
  for package in "${llvm_packages[@]}"; do
    installed "$package" || return 1
  done
  [[ $("$llvm/bin/llvm-config" --version) == 22.* ]]
}

# Sets $llvm to the prefix of an LLVM 22: the one that is named, one that is there, or a new one from apt or conda-forge.
need_llvm() {
  local prefix hint="\`conda create -p FOLDER -c conda-forge ${conda_packages[*]}\`, and set ANABRANCH_LLVM to that folder"
  if [[ -n ${ANABRANCH_LLVM:-} ]]; then
    has_llvm_in "$ANABRANCH_LLVM" || die "$llvm lacks a part of LLVM 22; run $hint"
    return
  fi
  for prefix in /usr/lib/llvm-22 "$(llvm-config --prefix 2>/dev/null)" "$conda_llvm"; do
    ! has_llvm_in "$prefix" || return 0
  done
  llvm=/usr/lib/llvm-22
  ((EUID == 0)) && (need "${llvm_packages[@]}") && return
  conda_create "$conda_llvm" "${conda_packages[@]}" && has_llvm_in "$conda_llvm" && return
  ((EUID != 0)) && have sudo && (need "${llvm_packages[@]}") && return
  die "LLVM 22 is not installed; run $hint"
}

need_compilers() {
  have cargo || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  have cargo || die "Rust is not installed; get it from https://rustup.rs"
  need_llvm
  if [[ -d $llvm/conda-meta ]]; then
    # Its compiler knows where its libraries are, and the system may have none.
    export CC=$llvm/bin/clang AR=$llvm/bin/llvm-ar CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$llvm/bin/clang
    # With clang, CaDiCaL asks for the headers of libc++, which are not there.
    [[ ! -x $llvm/bin/g++ ]] || export CXX=$llvm/bin/g++
  fi
  need g++ libc++1-19 libffi-dev bubblewrap xz-utils
  [[ $llvm == /usr/lib/llvm-22 ]] || export LLVM_SYS_221_PREFIX=$llvm
}

need_component() {
  cargo "$1" --version >/dev/null 2>&1 && return
  have rustup || die "install $2 for your Rust toolchain"
  say "installing $2"
  rustup component add "$2"
}

# Installs packages from PyPI into the virtual environment target/NAME.
need_venv() {
  local home=$target/$1
  shift
  [[ $(cat "$home/installed" 2>/dev/null) != "$*" ]] || return 0
  need python3 python3-venv
  say "installing $* into $home"
  python3 -m venv --clear "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$home/installed"
}

# The tools that read our exports and our report.
need_consumers() {
  need lcov chromium groff-base python3-pytest lua-busted
  need_venv consumers junitparser==5.0.3 playwright==1.66.1 sarif-pydantic==0.6.2 sarif-tools==3.0.5 TestCov==3.7
  export ANABRANCH_CONSUMERS=$target/consumers
}

need_ray() {
  [[ -n ${ANABRANCH_RAY_PYTHON:-} ]] || need_venv ray ray==2.61.0
  export ANABRANCH_RAY_PYTHON=${ANABRANCH_RAY_PYTHON:-$target/ray/bin/python}
}

build() {
  need_compilers
  # ANABRANCH names a build that is already made.
  [[ -n ${ANABRANCH:-} ]] || (cd "$root" && cargo build --release --locked -p anabranch "$@")
}

check_python() {
  local files
  # Those under programs/, examples/ and workloads/ are programs to explore, and some are faulty on purpose.
  mapfile -t files < <(find . \( -name target -o -name anabranch-out -o -name '.?*' -o -name programs -o -name examples \
    -o -name workloads \) -prune -o -name '*.py' -print)
  ((${#files[@]})) || return 0
  need_venv venv ruff==0.17.8 mypy==2.5.0
  "$target/venv/bin/ruff" check --cache-dir "$target/ruff" "${files[@]}"
  "$target/venv/bin/ruff" format --check --cache-dir "$target/ruff" "${files[@]}"
  mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -v /tests/)
  ((${#files[@]} == 0)) || "$target/venv/bin/mypy" --strict --cache-dir "$target/mypy" "${files[@]}"
}

check_javascript() {
  local home=$target/eslint packages=(eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0)
  if [[ $(cat "$home/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    need npm
    say "installing ${packages[*]} into $home"
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$home" "${packages[@]}"
    echo "${packages[*]}" >"$home/installed"
  fi
  export NODE_PATH=$home/node_modules
  "$NODE_PATH/.bin/eslint" .
  cat crates/results/src/report/{page,source,charts}.js | "$NODE_PATH/.bin/eslint" --stdin --stdin-filename crates/results/src/report/whole.js
}

test_all() {
  cd "$root"
  need_compilers
  need_component fmt rustfmt
  need_component clippy clippy
  cargo fmt --all --check
  # A first build is quicker without the incremental cache, and so is its code.
  [[ -d $target/debug ]] || export CARGO_INCREMENTAL=0
  # These wait for downloads, and so go beside the compiler.
  (need z3 cmake make gcc lua5.4 nodejs python3 python3-dev; need_consumers; need_ray; check_python; check_javascript) &
  local installer=$!
  cargo clippy --workspace --all-targets --locked -- -D warnings
  # Tests of other crates run the translator. With all targets at once, each crate is compiled with one set of features.
  cargo build --workspace --all-targets --locked
  wait "$installer"
  need_consumers
  need_ray
  ANABRANCH_HELPERS=$target/debug cargo test --workspace --locked --no-fail-fast
}

# The tests that are too long for `test_all`.
test_long() {
  cd "$root"
  need_compilers
  need_ray
  need lua5.4 nodejs python3
  export ANABRANCH_TEST_PYTHONS=$target/pythons
  for version in 3.9 3.11 3.12 3.13; do
    [[ -d $ANABRANCH_TEST_PYTHONS/$version ]] || conda_create "$ANABRANCH_TEST_PYTHONS/$version" "python=$version" ||
      die "the tests of Python's versions need conda, mamba or micromamba"
  done
  cargo build --workspace --all-targets --locked
  cargo test --workspace --locked --no-fail-fast --test command_line --test programs -- --ignored
}

# Runs a command with its output in $log, and shows the end of that if it fails.
logged() {
  "$@" >>"$log" 2>&1 || { tail -n 30 "$log" >&2; die "$1 failed; all its output is in $log"; }
}

# Unpacks Coreutils into $tree, and configures it with these settings.
configure_coreutils() {
  [[ ! -e $tree/configured ]] || return 0
  local tarball
  tarball=$("$anabranch" source coreutils)
  rm -rf "$tree"
  mkdir -p "$tree"
  tar --no-same-owner --strip-components=1 -xf "$tarball" -C "$tree"
  cd "$tree"
  say "configuring Coreutils, which takes a few minutes"
  # stdbuf needs a shared library, and the three macros choose assembly.
  logged ./configure "$@" FORCE_UNSAFE_CONFIGURE=1 CPPFLAGS='-DUSE_LONGLONG_H=0' \
    --disable-dependency-tracking --disable-nls --disable-acl --disable-xattr --disable-libcap --disable-libsmack \
    --without-selinux --without-libgmp --without-openssl --without-linux-crypto --enable-no-install-program=stdbuf
  printf '#undef %s\n' USE_AVX2_WC_LINECOUNT USE_PCLMUL_CRC32 >>lib/config.h
  touch configured
}

# Builds the programs of Coreutils into $home/bin.
make_coreutils() {
  local home=$1 programs
  shift
  need make
  mkdir -p "$home/bin"
  tree=$home/source log=$home/log
  : >"$log"
  configure_coreutils "$@"
  cd "$tree"
  say "building Coreutils"
  cat >programs.mk <<'MAKE'
headers: $(BUILT_SOURCES)
list: ; @echo $(bin_PROGRAMS)
MAKE
  read -ra programs < <(make -s --no-print-directory -f Makefile -f programs.mk list)
  # A program holds the C library that it was linked with, so a new build of Anabranch links it again.
  [[ $home/bin/echo -nt $anabranch ]] || rm -f "${programs[@]}"
  logged make -j"$(nproc)" -f Makefile -f programs.mk headers
  logged make -j"$(nproc)" "${programs[@]}"
  cp "${programs[@]}" "$home/bin"
  mv "$home/bin/ginstall" "$home/bin/install"
  say "${#programs[@]} programs are in $home/bin"
}

coreutils() {
  build --quiet
  case ${1:-} in
    '')
      # Makefiles cannot quote a compiler's path, so it goes on PATH.
      mkdir -p "$target/coreutils/compiler"
      ln -sf "$(realpath "$anabranch")" "$target/coreutils/compiler/anabranch"
      PATH=$target/coreutils/compiler:$PATH
      make_coreutils "$target/coreutils" CC='anabranch cc' CFLAGS='-std=gnu17'
      ;;
    --gcov)
      need gcc
      make_coreutils "$target/coreutils-gcov" CC=gcc CFLAGS='-std=gnu17 -O0 --coverage'
      ;;
    *) die "coreutils takes only --gcov" ;;
  esac
}

deb() {
  build --quiet
  need dpkg-dev
  local home=$target/debian version libraries
  local tree=$home/debian/anabranch
  version=$("$anabranch" --version | cut -d' ' -f2)
  rm -rf "$home"
  umask 022
  install -Ds -t "$tree/usr/bin" "${anabranch%/*}"/{anabranch{,-llvm,-native},cargo-anabranch}
  install -D -m644 -t "$tree/usr/share/doc/anabranch" "$root/README.md"
  cat "$root"/LICENSE-* >"$tree/usr/share/doc/anabranch/copyright"
  cp -r "$root/docs" "$root/examples" "$tree/usr/share/doc/anabranch"
  "$anabranch" man "$tree/usr/share/man/man1" >/dev/null
  gzip -9n "$tree"/usr/share/man/man1/*
  "$anabranch" completions bash | install -D -m644 /dev/stdin "$tree/usr/share/bash-completion/completions/anabranch"
  "$anabranch" completions zsh | install -D -m644 /dev/stdin "$tree/usr/share/zsh/vendor-completions/_anabranch"
  "$anabranch" completions fish | install -D -m644 /dev/stdin "$tree/usr/share/fish/vendor_completions.d/anabranch.fish"
  mkdir "$tree/DEBIAN"
  : >"$home/debian/control"
  libraries=$(cd "$home" && dpkg-shlibdeps -O "$tree"/usr/bin/* 2>/dev/null) ||
    die "dpkg-shlibdeps cannot tell the packages of our libraries; LLVM 22 must come from a package"
  cat >"$tree/DEBIAN/control" <<CONTROL
Package: anabranch
Version: $version
Architecture: amd64
Section: devel
Priority: optional
Maintainer: The Anabranch project
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${libraries#*=}, clang-22, lld-22, llvm-22, libclang-rt-22-dev, libc6-dev, libc++1-19, bubblewrap, xz-utils, ca-certificates, curl | wget
Recommends: python3, lua5.4, nodejs
Description: symbolic execution engine for C, C++, Rust, Python, Lua and JavaScript
 It runs a program on symbolic input, and hands back real inputs: one for each
 bug, and a test suite that covers the code.
CONTROL
  dpkg-deb --root-owner-group --build "$tree" "$home/anabranch_${version}_amd64.deb" >/dev/null
  say "install it with: sudo apt-get install $home/anabranch_${version}_amd64.deb"
}

# Each target starts from the files of a small run. What fails is left in target/fuzz/failures.
fuzz() {
  build --quiet
  have cargo-fuzz || cargo install --locked cargo-fuzz
  local home=$target/fuzz name
  rm -rf "$home/run"
  mkdir -p "$home"/{run,failures,corpus/{ktest,results,job,trace,program}}
  cd "$home/run"
  local example=("$root/examples/calculator.c" --sym-arg 4 --sym-stdin 2 --quiet)
  "$anabranch" run "${example[@]}" -o out --stop-on-bug >/dev/null || true
  "$anabranch" run "${example[@]}" -o concolic --mode dart --record-trace trace >/dev/null
  "$anabranch" export out --format ktest -o ktest >/dev/null
  cp ktest/*.ktest ../corpus/ktest
  for name in run.json summary.json details.json tests.jsonl; do cat "out/$name" && printf '\0'; done >../corpus/results/run
  # The targets put the frame around these, or its checksum would refuse every change.
  tail -c +53 trace >../corpus/trace/run
  for name in out/saved/*.job; do tail -c +51 "$name" >"../corpus/job/${name##*/}"; done
  printf 'int g; int main(int c) { switch (c) { case 1: return g / c; } return main(c + 1); }' >small.c
  "$llvm/bin/clang" -w -g -c -emit-llvm small.c
  "${anabranch%/*}/anabranch-llvm" small.bc ../corpus/program/small
  cd "$root"
  for name in ktest results job trace program; do
    say "fuzzing $name"
    cargo fuzz run --sanitizer none --dev --features targets --target-dir "$home/build" "$name" "$home/corpus/$name" -- \
      -max_total_time="${1:-60}" -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$home/failures/$name-"
  done
}

command=${1:-}
shift || true
case $command in
  build) build "$@" ;;
  run)
    if [[ -x $anabranch ]]; then build --quiet; else build; fi
    exec "$anabranch" run "$@"
    ;;
  test) test_all ;;
  deb) deb ;;
  fuzz) fuzz "$@" ;;
  coreutils) coreutils "$@" ;;
  bench)
    [[ ${1:-} != tests ]] || { test_long; exit; }
    build --quiet
    need python3 bzip2
    [[ ${1:-} != merging && ${1:-} != coverage ]] || need gnuplot-nox
    [[ ${1:-} != scripts ]] || need gnuplot-nox python3-pip lua5.4 lua-cliargs lua-dkjson lua-markdown
    [[ ${1:-} != scaling ]] || need_ray
    exec python3 "$root/bench/bench.py" "$@"
    ;;
  help | -h | --help) usage ;;
  *) usage >&2; exit 2 ;;
esac
