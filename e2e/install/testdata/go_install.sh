clone agentkit
# In another folder every package is compiled again, and optimising them would show nothing more.
GOBIN=$PWD/bin go -C agentkit install -gcflags='agentkit/...=-N -l -dwarf=false' -ldflags=-s ./cmd/agentkit
mv agentkit/dataflow.yml .
rm -rf agentkit
thermostat bin/agentkit dataflow.yml
