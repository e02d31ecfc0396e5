clone first 'second place'
make -C first dist
make -C 'second place' dist
cmp first/dist/SHA256SUMS 'second place/dist/SHA256SUMS'
(cd first/dist && sha256sum --check SHA256SUMS)
for archive in first/dist/*.tar.gz; do
	tar -xzf "$archive"
done
exits 0 "$(git -C first rev-parse --short=12 HEAD)" agentkit-*-linux-"$(dpkg --print-architecture)"/agentkit inspect

# Each package holds the binary of its archive.
for pair in amd64:amd64 arm64:arm64 armhf:armv7; do
	exits 0 "^${pair%:*}\$" dpkg-deb --field first/dist/*_"${pair%:*}".deb Architecture
	dpkg-deb --extract first/dist/*_"${pair%:*}".deb "${pair%:*}"
	cmp "${pair%:*}/usr/bin/agentkit" agentkit-*-linux-"${pair#*:}"/agentkit
done
# The path is absolute, since qemu-user cannot start a program again by a relative one from another folder.
for pair in arm64:aarch64 armhf:arm; do
	AGENTKIT_HOME=$PWD/state-${pair%:*} "$CHECKOUT/e2e/emulate.sh" "${pair#*:}" \
		sh -ec '. "$0"; thermostat "$1/bin/agentkit" "$1/share/agentkit/dataflow.yml"' "$CHECKOUT/e2e/install/testdata/lib.sh" "$PWD/${pair%:*}/usr"
done
