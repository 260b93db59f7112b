version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gochecknoinits
    - gocognit
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    misspell:
      ignore-rules: [cancelled]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(Exit|Getenv|LookupEnv|Environ|ExpandEnv|UserHomeDir)$
          msg: a library neither ends the process nor reads its environment; do it in cmd or config
        - pattern: ^signal\.Notify
          msg: only cmd handles signals
    # Imports point one way:
    # cmd > root > api > channels > actors/* > actors, agent > persistence > config.
    # Each rule lists what its layer may import from this module.
    depguard:
      rules:
        badger:
          list-mode: lax
          files: ["!**/persistence/badger/*.go"]
          deny:
            - pkg: github.com/dgraph-io/badger
              desc: only persistence/badger imports Badger
        protoactor:
          list-mode: lax
          files: ["!**/actors/*.go", "!**/actors/cluster/*.go", "!$test"]
          deny:
            - pkg: github.com/asynkron/protoactor-go
              desc: only the shell in actors, and the cluster, import Proto.Actor
        config:
          list-mode: lax
          files: ["${base-path}/config/**", "!$test"]
          deny: &upward
            - pkg: github.com/holdfast-gateway/holdfast
              desc: imports point one way; see docs/architecture.md
        persistence:
          list-mode: lax
          files: ["${base-path}/persistence/**", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/config
            - github.com/holdfast-gateway/holdfast/internal/disk
            - github.com/holdfast-gateway/holdfast/persistence
        agent:
          list-mode: lax
          files: ["${base-path}/agent/**", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/agent
            - github.com/holdfast-gateway/holdfast/config
            - github.com/holdfast-gateway/holdfast/internal
            - github.com/holdfast-gateway/holdfast/persistence$
        shell:
          list-mode: lax
          files: ["${base-path}/actors/*.go", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/internal/metrics
            - github.com/holdfast-gateway/holdfast/persistence$
        kinds:
          list-mode: lax
          files: ["${base-path}/actors/*/**", "${base-path}/subagents/**", "${base-path}/codemode/*.go", "!${base-path}/actors/**test/**", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/actors
            - github.com/holdfast-gateway/holdfast/agent$
            - github.com/holdfast-gateway/holdfast/agent/hooks
            - github.com/holdfast-gateway/holdfast/agent/media
            - github.com/holdfast-gateway/holdfast/agent/outside
            - github.com/holdfast-gateway/holdfast/agent/workspace
            - github.com/holdfast-gateway/holdfast/codemode/
            - github.com/holdfast-gateway/holdfast/config
            - github.com/holdfast-gateway/holdfast/internal/metrics
            - github.com/holdfast-gateway/holdfast/internal/plainjson
            - github.com/holdfast-gateway/holdfast/internal/process
            - github.com/holdfast-gateway/holdfast/persistence$
        channels:
          list-mode: lax
          files: ["${base-path}/channels/**", "!${base-path}/channels/**test/**", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/actors
            - github.com/holdfast-gateway/holdfast/agent$
            - github.com/holdfast-gateway/holdfast/channels$
            - github.com/holdfast-gateway/holdfast/channels/platform
            - github.com/holdfast-gateway/holdfast/config
            - github.com/holdfast-gateway/holdfast/internal
            - github.com/holdfast-gateway/holdfast/persistence$
        api:
          list-mode: lax
          files: ["${base-path}/api/**", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/actors
            - github.com/holdfast-gateway/holdfast/agent$
            - github.com/holdfast-gateway/holdfast/agent/tools/mcp
            - github.com/holdfast-gateway/holdfast/api
            - github.com/holdfast-gateway/holdfast/channels$
            - github.com/holdfast-gateway/holdfast/config
            - github.com/holdfast-gateway/holdfast/internal
            - github.com/holdfast-gateway/holdfast/persistence$
            - github.com/holdfast-gateway/holdfast/tenants
        tenants:
          list-mode: lax
          files: ["${base-path}/tenants/**", "!$test"]
          deny: *upward
          allow:
            - github.com/holdfast-gateway/holdfast/actors$
            - github.com/holdfast-gateway/holdfast/agent$
            - github.com/holdfast-gateway/holdfast/config
            - github.com/holdfast-gateway/holdfast/internal
            - github.com/holdfast-gateway/holdfast/persistence$
        root:
          list-mode: lax
          files: ["${base-path}/*.go", "!$test"]
          deny:
            - pkg: github.com/holdfast-gateway/holdfast/channels/
              desc: adapters are passed in, so that an embedder links only what it uses
            - pkg: github.com/holdfast-gateway/holdfast/agent/models
              desc: providers are passed in, so that an embedder links only what it uses
            - pkg: github.com/holdfast-gateway/holdfast/holdfasttest
              desc: test doubles stay out of the library
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^(cmd|config|examples)/|_test\.go$
        linters: [forbidigo]
      # A script's process is this executable, whose main may not be ours.
      - path: ^codemode/engine/child\.go$
        linters: [gochecknoinits]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
