#!/usr/bin/env bash
# install.sh COMMAND:PACKAGE... installs, with apt, the packages whose commands are
# absent. It says what it does, and fails with the reason where it cannot.
set -euo pipefail

fail() {
	echo "install: $1" >&2
	exit 1
}

packages=()
for pair in "$@"; do
	command -v "${pair%:*}" >/dev/null || packages+=("${pair#*:}")
done
((${#packages[@]} > 0)) || exit 0

command -v apt-get >/dev/null || fail "there is no apt here to install ${packages[*]} with"
echo "install: installing ${packages[*]} with apt" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
	# sudo may ask for a password only when someone is there to type it.
	if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
		fail "that needs root: run 'apt-get install ${packages[*]}' as root, then try again"
	fi
	apt=(sudo "${apt[@]}")
fi
# One unrelated source that is down fails the update, but not the install.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${packages[@]}" >/dev/null || fail "apt could not install ${packages[*]}"
