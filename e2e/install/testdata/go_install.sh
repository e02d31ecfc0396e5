clone agentkit
GOBIN=$PWD/bin go -C agentkit install ./cmd/agentkit
mv agentkit/dataflow.yml .
rm -rf agentkit
thermostat bin/agentkit dataflow.yml
