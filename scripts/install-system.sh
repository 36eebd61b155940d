#!/usr/bin/env bash
# Installs the programs that the tests need and pip cannot bring: Chromium, bubblewrap, the servers of `market`,
# Node's Playwright runner and actionlint. With `market` as its second argument, it installs only those servers.
set -euo pipefail
python=$1

has_chromium() {
  "$python" -c 'import sys; from crosscause.lab.browser.chromium import find_chromium; sys.exit(find_chromium() is None)'
}

apt_install() {
  command -v apt-get >/dev/null || return 1
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

has_servers() {
  "$python" -c 'from crosscause.market.harness.servers import program as find; [*map(find, ("initdb", "redis-server", "nginx"))]' 2>/dev/null
}

# The packages would start servers of their own, and nginx's listens on every address.
install_servers() {
  local as_root=() policy=/usr/sbin/policy-rc.d
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if [ ! -e $policy ]; then
    printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install -m 755 /dev/stdin $policy
    trap "${as_root[*]} rm -f $policy" EXIT
  fi
  for unit in "$@"; do
    [ -e "/lib/systemd/system/$unit.service" ] || new_units+=("$unit")
  done
  apt_install "$@"
  [ ! -d /run/systemd/system ] || [ ${#new_units[@]} = 0 ] || "${as_root[@]}" systemctl disable "${new_units[@]}"
}

new_units=()
has_servers || install_servers postgresql redis-server nginx
[ "${2:-}" != market ] || exit 0

has_chromium || apt_install chromium-headless-shell fonts-dejavu-core || "$python" -m playwright install --only-shell chromium
command -v bwrap >/dev/null || apt_install bubblewrap

runner=$(dirname "$0")/../tests/support/node_project
if [ ! -d "$runner/node_modules/@playwright/test" ]; then
  command -v npm >/dev/null || apt_install nodejs npm || { echo "The tests need Node.js 20 or later, with npm." && exit 1; }
  npm ci --prefix "$runner" --ignore-scripts --no-audit --no-fund --loglevel error
fi

actionlint=$("$python" -c 'import sys; print(sys.prefix)')/actionlint
command -v actionlint >/dev/null || [ -d "$actionlint" ] ||
  micromamba create --yes --quiet --prefix "$actionlint" --channel conda-forge actionlint shellcheck >/dev/null 2>&1 ||
  echo "actionlint is missing, so the check of action.yml will be skipped."
