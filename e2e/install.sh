#!/usr/bin/env bash
# install.sh PROOF:PACKAGE... installs, with apt, the packages whose proof is absent: a command,
# or a glob of absolute paths. It says what it does, and fails with the reason where it cannot.
set -euo pipefail

fail() {
	echo "install: $1" >&2
	exit 1
}

packages=()
for pair in "$@"; do
	proof=${pair%:*}
	if [[ $proof == /* ]]; then compgen -G "$proof"; else command -v "$proof"; fi >/dev/null || packages+=("${pair#*:}")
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
install=("${apt[@]}" install -y --no-install-recommends)
"${install[@]}" "${packages[@]}" >/dev/null && exit 0
# One package that this system lacks must not cost the tests of all the others.
missing=()
for package in "${packages[@]}"; do
	"${install[@]}" "$package" >/dev/null || missing+=("$package")
done
((${#missing[@]} == 0)) || fail "apt could not install ${missing[*]}"
