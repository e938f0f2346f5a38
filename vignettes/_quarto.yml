project:
  type: website
  render: ["*.qmd", "docs/*.md", "reference/*.md"]
  resources: [sample-report.html]

website:
  title: pyclobe
  page-navigation: true
  search: true
  sidebar:
    style: docked
    contents:
      - index.qmd
      - docs/install.md
      - section: Tutorials
        contents: [start.qmd, search.qmd, paper.qmd, ranking.qmd, enough.qmd, matrices.qmd, universal.qmd]
      - section: Coming from clobe
        contents: [docs/r.md, migrating.qmd, docs/differences.md, conformance.qmd]
      - section: Guides
        contents:
          - docs/files.md
          - docs/study.md
          - docs/search.md
          - docs/models.md
          - docs/statistics.md
          - docs/forecasts.md
          - docs/command-line.md
          - docs/limits.md
          - docs/benchmarks.md
      - section: Reference
        contents:
          - reference/python.md
          - reference/python-results.md
          - reference/python-models.md
          - reference/python-more.md
          - reference/r.md
      - section: About
        contents: [docs/changelog.md, docs/architecture.md]

format:
  html:
    theme:
      light: default
      dark: [default, dark.scss]
    respect-user-color-scheme: true
    css: style.css
    html-math-method: mathml # needs no download
    code-copy: hover
    code-overflow: wrap
    grid:
      sidebar-width: 240px
      body-width: 1100px
      margin-width: 0px
      gutter-width: 1rem
    fig-width: 4.8
    fig-height: 4.4

knitr:
  opts_chunk:
    comment: ""
    message: false
