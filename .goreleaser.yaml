# docs/install.md says how to cut a release. Nothing here publishes one.
version: 2
project_name: anneal

env:
  - CGO_ENABLED=0
  # Set here, so that the hook shares the builds' cache. Debug data would only be stripped again.
  - GOFLAGS=-trimpath -buildvcs=true -gcflags=all=-dwarf=false

before:
  hooks:
    - go run ./packaging/manuals build {{ .CommitDate }}
    - packaging/licences build/THIRD-PARTY-LICENSES

builds:
  - main: ./cmd/anneal
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    ldflags: -s -w -X anneal/internal/cli.releaseVersion={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - docs
      - examples
      - packaging/anneal.service
      - {src: build/THIRD-PARTY-LICENSES, strip_parent: true}
      - {src: build/completions/*, dst: completions}
      - {src: build/man/*, dst: man}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The anneal maintainers
    section: admin
    priority: optional
    license: Apache-2.0
    description: |-
      orchestrator for OpenStack and AWS
      anneal shows what a Heat template, a CloudFormation template or a cluster file
      would change, and changes it by calling the cloud itself. If a run fails or is
      killed, running it again finishes the job.
    recommends: [ca-certificates]
    suggests: [ansible-core, bash-completion, openssh-client]
    mtime: "{{ .CommitDate }}"
    contents:
      - {src: build/completions/anneal.bash, dst: /usr/share/bash-completion/completions/anneal}
      - {src: build/completions/anneal.zsh, dst: /usr/share/zsh/vendor-completions/_anneal}
      - {src: build/completions/anneal.fish, dst: /usr/share/fish/vendor_completions.d/anneal.fish}
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: packaging/anneal.service, dst: /lib/systemd/system/anneal.service}
      - {src: packaging/copyright, dst: /usr/share/doc/anneal/copyright}
      - {src: build/THIRD-PARTY-LICENSES, dst: /usr/share/doc/anneal/THIRD-PARTY-LICENSES}
      - {src: README.md, dst: /usr/share/doc/anneal/README.md}
      - {src: docs, dst: /usr/share/doc/anneal/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/anneal/examples, type: tree}
    deb:
      lintian_overrides: [statically-linked-binary]

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
