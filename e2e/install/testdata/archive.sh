(cd "$DIST" && exits 0 'tar.gz: OK' sha256sum --check SHA256SUMS)
tar -xzf "$DIST"/*.tar.gz
cd agentkit-*
test -x agentkit-native
test -f docs/install.md
grep -A5 "^===== github.com/nats-io/nats-server/v2 v" THIRD-PARTY-NOTICES.txt | grep -q "Apache License"
thermostat ./agentkit dataflow.yml
