# shellcheck shell=bash
# What the peer scripts share. Each is called in one of two ways:
#
#   PEER --install          installs the broker, if it is missing
#   PEER DATA_DIR [OFFSET]  does that, then becomes the broker, on its usual ports plus OFFSET

# shellcheck source=scripts/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/packages.sh"

# Debian starts a server as soon as it is installed, on ports that Waybill uses too.
install_server() {
  apt_install "$1"
  if [[ -d /run/systemd/system ]]; then
    as_root systemctl disable --now "$1" >&2
  fi
}

# Calls the script's install_peer, then sets `data` and `offset` from the arguments.
prepare() {
  (($# > 0)) || die "usage: ${0##*/} DATA_DIR [OFFSET], or --install"
  install_peer
  [[ $1 != --install ]] || exit 0
  data=$(realpath -m "$1")
  # shellcheck disable=SC2034 # for the calling script
  offset=${2:-0}
  mkdir -p "$data"
}
