site_name: ReasonAVEdit-Bench
strict: true
use_directory_urls: false
exclude_docs: "hooks.py"
hooks: [docs/hooks.py]
theme:
  name: readthedocs
  highlightjs: false # it would come from the network
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            show_source: false
            merge_init_into_class: true
            show_if_no_docstring: true
            filters: public
nav:
  - index.md
  - installing.md
  - glossary.md
  - CHANGELOG.md
  - Use a benchmark: [release.md, running.md, scoring.md, tables.md, goals.md, viewing.md, agreement.md, leakage.md]
  - Make a benchmark: [walkthroughs.md, annotating.md, corpus.md, mixing.md, building.md, reviewing.md, hub.md, importing.md]
  - AVE-Compass: [compass.md, judges.md]
  - AVE-Agent: [agent.md, agent-tools.md]
  - EchoScout: [echoscout.md, echoscout-data.md, echoscout-training.md]
  - Reference: [commands.md, api.md, bench.md, sub-tracks.md, metrics.md, limits.md]
  - Measurements: [figures.md, performance.md]
  - Contribute: [architecture.md, extending.md, contributing.md]
