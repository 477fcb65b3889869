version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - ginkgolinter
    - misspell
    - nolintlint
    - unconvert
  settings:
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/onsi/gomega/gstruct
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
