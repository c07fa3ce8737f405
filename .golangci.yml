version: "2"
run:
  allow-parallel-runners: true
  build-tags: [interop, chaos]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    misspell:
      locale: ""
    depguard:
      rules:
        public-only:
          files: ["**/plugins/**", "**/examples/**", "!$test"]
          deny:
            - {pkg: github.com/muster-mr/muster/internal, desc: plugins and examples use the public packages only}
            - {pkg: github.com/muster-mr/muster/jobtracker, desc: plugins and examples use the public packages only}
            - {pkg: github.com/muster-mr/muster/tasktracker, desc: plugins and examples use the public packages only}
        no-daemons:
          files: ["**/mapreduce/**", "!$test"]
          deny:
            - {pkg: github.com/muster-mr/muster/jobtracker, desc: a job reaches a cluster through the CLI}
            - {pkg: github.com/muster-mr/muster/tasktracker, desc: a job reaches a cluster through the CLI}
        pure-core:
          files: ["**/jobtracker/core/*.go", "**/taskscheduler/model/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the core does no I/O}
            - {pkg: net, desc: the core does no I/O}
            - {pkg: sync, desc: the core has one owner}
  exclusions:
    generated: lax
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
