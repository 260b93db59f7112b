version: 2
project_name: holdfast

before:
  hooks:
    - mkdir -p completions
    - sh -ec 'for shell in bash zsh fish; do go run ./cmd/holdfast completion $shell > completions/holdfast.$shell; done'

builds:
  - main: ./cmd/holdfast
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    # Go stamps the version from the tag, even where GOFLAGS says otherwise.
    flags: [-trimpath, -buildvcs=true]
    tags: [grpcnotrace] # Its tracing would keep 13 MB of unused methods in the program.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    # With no version in its name, one update.from serves for every release.
    name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    files:
      - README.md
      - CHANGELOG.md
      - completions/*
      - deploy/alerts.yaml
      - deploy/dashboard.json
      - docs/**/*
      - docs/*.md

checksum:
  name_template: checksums.txt

changelog:
  disable: true
