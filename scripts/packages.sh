# shellcheck shell=bash
# Installs what a command needs and the machine lacks. Sourced by ./dev and by bench/peers.

# shellcheck disable=SC2034 # for the scripts that source this
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "this needs root or sudo: $*"
    sudo "$@"
  fi
}

# apt_install PACKAGE...: costs one dpkg query when all of them are there.
apt_install() {
  command -v dpkg-query >/dev/null || die "this needs Debian's package tools, to install: $*"
  local states package missing=()
  # The query fails when it has never heard of a package, which only means that one is missing.
  states=$(dpkg-query --show --showformat '<${Package} ${db:Status-Status}>' "$@" 2>/dev/null) || :
  for package; do
    # Node.js often comes from elsewhere, and Debian's packages would conflict with it.
    if [[ $package == nodejs || $package == npm ]] && command -v "${package%js}" >/dev/null; then
      continue
    fi
    [[ $states == *"<$package installed>"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  # One unreachable source must not stop an install that the others can serve.
  as_root "${apt[@]}" update >&2 || echo "Could not refresh every package list" >&2
  as_root "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null </dev/null
  # Tests and benchmarks start these servers themselves, so none that came just now is left running.
  local servers='^(etcd|haproxy|keepalived|nginx|patroni|postgresql|tinyproxy'
  servers+='|prometheus|zabbix-server)$'
  for package in "${missing[@]%-light}"; do
    package=${package%-server}
    package=${package%-pgsql}
    if [[ -d /run/systemd/system && $package =~ $servers ]]; then
      as_root systemctl disable --now "$package" >&2
    fi
  done
}

# conda_install PREFIX SPEC: for the few programs that Debian 12 does not package.
conda_install() {
  local prefix=$1 spec=$2
  command -v micromamba >/dev/null ||
    die "$spec comes from conda-forge, which needs micromamba. Put micromamba on PATH and retry."
  echo "Installing $spec in $prefix" >&2
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$spec" >&2
}

# minio_install: the S3 store that files are tested against, unless MINIO names one.
minio_install() {
  local prefix=$cache_dir/waybill/minio
  [[ -n ${MINIO:-} || -x $prefix/bin/minio ]] || conda_install "$prefix" minio-server
}

# npm_install FOLDER: installs the folder's locked packages, unless they are up to date.
npm_install() {
  local lock=$1/package-lock.json stamp=$1/node_modules/.installed-lock.json
  [[ -f $lock ]] || return 0
  apt_install npm
  if ! cmp --silent "$lock" "$stamp"; then
    (cd "$1" && npm ci --no-audit --no-fund >&2)
    install -D --mode 644 "$lock" "$stamp"
  fi
}
