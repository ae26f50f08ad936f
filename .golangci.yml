version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
    # Each rule lists the packages of Baton that some others may import.
    depguard:
      rules:
        values:
          list-mode: lax
          files: ["**/internal/expr/*.go", "**/internal/topic/*.go", "**/internal/charset/*.go", "!$test"]
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        action:
          list-mode: strict
          files: ["**/action/*.go", "**/worker/*.go", "!$test"]
          allow:
            - $gostd
            - baton.example/baton/action
        program:
          list-mode: lax
          files: ["**/internal/program/*.go", "!$test"]
          allow:
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        core:
          list-mode: lax
          files: ["**/internal/core/*.go", "!$test"]
          allow:
            - baton.example/baton/internal/address
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
            - baton.example/baton/internal/program
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        purity:
          list-mode: lax
          files: ["**/internal/core/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the core has no I/O or randomness}
            - {pkg: net, desc: the core has no I/O or randomness}
            - {pkg: syscall, desc: the core has no I/O or randomness}
            - {pkg: log, desc: the core has no I/O or randomness}
            - {pkg: math/rand, desc: the core has no I/O or randomness}
            - {pkg: crypto/rand, desc: the core has no I/O or randomness}
            - {pkg: database, desc: the core has no I/O or randomness}
            - {pkg: github.com/jackc, desc: the core has no I/O or randomness}
            - {pkg: modernc.org, desc: the core has no I/O or randomness}
        documents:
          list-mode: lax
          files: ["**/internal/spec/*.go", "**/internal/compile/*.go", "!$test"]
          allow:
            - baton.example/baton/action
            - baton.example/baton/internal/address
            - baton.example/baton/internal/channel
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
            - baton.example/baton/internal/program
            - baton.example/baton/internal/core
            - baton.example/baton/internal/spec
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        registry:
          list-mode: lax
          files: ["**/internal/registry/*.go", "!$test"]
          allow:
            - baton.example/baton/action
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
            - baton.example/baton/internal/program
            - baton.example/baton/internal/core
            - baton.example/baton/internal/spec
            - baton.example/baton/internal/compile
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        engine:
          list-mode: lax
          files: ["**/internal/engine/*.go", "!$test"]
          allow:
            - baton.example/baton/action
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
            - baton.example/baton/internal/program
            - baton.example/baton/internal/core
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        leaves:
          list-mode: lax
          files: ["**/internal/intake/*.go", "**/internal/secret/*.go", "**/internal/builtin/*.go", "!$test"]
          allow:
            - baton.example/baton/action
            - baton.example/baton/internal/address
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
            - baton.example/baton/internal/program
            - baton.example/baton/internal/core
            - baton.example/baton/internal/charset
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        channel:
          list-mode: lax
          files: ["**/internal/channel/*.go", "!$test"]
          allow:
            - baton.example/baton/action
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/program
            - baton.example/baton/internal/core
            - baton.example/baton/internal/builtin
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        rabbitmq:
          list-mode: lax
          files: ["**/internal/rabbitmq/*.go", "!$test"]
          allow:
            - baton.example/baton/action
            - baton.example/baton/internal/expr
            - baton.example/baton/internal/topic
            - baton.example/baton/internal/program
            - baton.example/baton/internal/core
            - baton.example/baton/internal/engine
            - baton.example/baton/internal/intake
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        store:
          list-mode: lax
          files: ["**/internal/store/*.go", "!$test"]
          allow:
            - baton.example/baton/internal/core
            - baton.example/baton/internal/engine
            - baton.example/baton/internal/registry
            - baton.example/baton/internal/expr
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        janitor:
          list-mode: lax
          files: ["**/internal/janitor/*.go", "!$test"]
          allow:
            - baton.example/baton/internal/core
            - baton.example/baton/internal/engine
            - baton.example/baton/internal/store
          deny:
            - {pkg: baton.example/baton, desc: imports point inward}
        api:
          list-mode: lax
          files: ["**/internal/api/*.go", "**/internal/auth/*.go", "!$test"]
          deny:
            - {pkg: baton.example/baton$, desc: imports point inward}
            - {pkg: baton.example/baton/internal/cli, desc: imports point inward}
        soak:
          list-mode: lax
          files: ["**/soak/*.go", "**/soak/check/*.go", "!$test"]
          allow:
            - baton.example/baton/internal/testenv
            - baton.example/baton/soak/check
          deny:
            - {pkg: baton.example/baton, desc: the soak shares no code with what it checks}
        rehearsal:
          list-mode: lax
          files: ["**/internal/sim/*.go", "**/internal/history/*.go", "**/internal/scenario/*.go", "**/internal/backtest/*.go", "!$test"]
          deny:
            - {pkg: os, desc: a simulation reads no file or secret}
            - {pkg: baton.example/baton/internal/secret, desc: a simulation reads no secret}
            - {pkg: baton.example/baton/internal/store, desc: a simulation cannot write}
            - {pkg: baton.example/baton/internal/api, desc: imports point inward}
        product:
          list-mode: lax
          files: ["!$test", "!**/soak/*.go"]
          deny:
            - {pkg: baton.example/baton/internal/testenv, desc: it is for tests only}
            - {pkg: baton.example/baton/internal/coretest, desc: it is for tests only}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [baton.example/baton]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
