bundle:
  name: stillroom-coordination
  version: 0.1.0
  description: The memory behavior, which also creates AGENTS.md and project-context/ where they are missing

includes:
  - bundle: stillroom:behaviors/memory

hooks:
  - module: hooks-stillroom-project-context
    source: ../bundle/modules/stillroom_module_project_context
    config:
      setup_if_missing: true
