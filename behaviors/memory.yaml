bundle:
  name: palace
  version: 0.1.0
  description: Capture, briefing, reminders, the palace tool and three agents
  namespace_root: ../bundle

# A module's `config` overrides config.toml, so none is set here. See docs/reference.md.
hooks:
  - module: hooks-stillroom-briefing
    source: ../bundle/modules/stillroom_module_briefing
  - module: hooks-stillroom-interject
    source: ../bundle/modules/stillroom_module_interject
  - module: hooks-stillroom-capture
    source: ../bundle/modules/stillroom_module_capture
  - module: hooks-stillroom-project-context
    source: ../bundle/modules/stillroom_module_project_context

tools:
  - module: tool-stillroom-palace
    source: ../bundle/modules/stillroom_module_palace

agents:
  include:
    - palace:archivist
    - palace:curator
    - palace:docent

context:
  include:
    - palace:context/memory.md
