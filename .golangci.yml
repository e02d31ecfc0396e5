version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        # Used this way only on files that are read, and on locks and scratch folders.
        - (*os.File).Close
        - (*github.com/gofrs/flock.Flock).Close
        - os.RemoveAll
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way; docs/architecture.md draws them.
    depguard:
      rules:
        leaves:
          files: ["**/internal/**", "**/proto/**", "!**/nodes/**", "!**/e2e/**", "!**/bench/**", "!$test"]
          list-mode: lax
          allow: [agentkit/internal, agentkit/proto]
          deny: [{pkg: agentkit, desc: a leaf imports only other leaves}]
        dataflow:
          files: ["**/dataflow/**", "!$test"]
          list-mode: lax
          allow: [agentkit/internal, agentkit/proto, agentkit/dataflow]
          deny: [{pkg: agentkit, desc: the engine knows nothing of devices or the core}]
        sdk:
          files: ["**/dataflow/node/*.go", "**/dataflow/bus/*.go", "**/dataflow/shm/*.go", "!$test"]
          list-mode: lax
          allow: [agentkit/dataflow/bus, agentkit/dataflow/shm]
          deny:
            - {pkg: agentkit/dataflow, desc: the SDK links only the client side of the bus}
            - {pkg: github.com/nats-io/nats-server, desc: the SDK never links the broker}
        devices:
          files: ["**/devices/**", "!$test"]
          list-mode: lax
          allow: [agentkit/internal, agentkit/proto, agentkit/devices]
          deny: [{pkg: agentkit, desc: drivers know nothing of the bus}]
        bridges:
          files: ["**/bridges/**", "!$test"]
          list-mode: lax
          allow: [agentkit/internal, agentkit/proto, agentkit/bridges]
          deny: [{pkg: agentkit, desc: bridges know nothing of the bus}]
        nodes:
          files: ["**/nodes/**", "!$test"]
          list-mode: lax
          allow: [agentkit/internal, agentkit/proto, agentkit/nodes, agentkit/dataflow/node, agentkit/devices, agentkit/bridges]
          deny: [{pkg: agentkit, desc: a built-in kind uses the SDK like any other node}]
        core:
          files: ["**/core/**", "!$test"]
          list-mode: lax
          allow: [agentkit/internal, agentkit/proto, agentkit/core, agentkit/dataflow]
          deny: [{pkg: agentkit, desc: the core knows nodes only by their declarations}]
  exclusions:
    generated: strict

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
