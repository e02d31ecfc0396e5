(cd "$DIST" && exits 0 'tar.gz: OK' sha256sum --check SHA256SUMS)
tar -xzf "$DIST"/*.tar.gz
cd agentkit-*
test -x agentkit-native
test -f docs/install.md
thermostat ./agentkit dataflow.yml
