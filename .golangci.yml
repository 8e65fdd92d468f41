version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, intrange, misspell, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
