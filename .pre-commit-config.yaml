# The hooks use the tools that `make test` installs.
repos:
  - repo: local
    hooks:
      - id: reasonav-validate
        name: Validate records against their schemas
        entry: .venv/bin/reasonav validate
        language: system
        files: (^|/)(annotations/[^/]+\.json|origin\.json|metadata/(archives\.json|files\.jsonl)|build_report\.json|[^/]*recipe[^/]*\.toml)$
      - id: schemas
        name: Write the schemas from the records' classes
        entry: .venv/bin/python -m tools.sync_schemas
        language: system
        files: ^(reasonav|schemas|tools)/
        pass_filenames: false
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --check
        language: system
        types: [python]
