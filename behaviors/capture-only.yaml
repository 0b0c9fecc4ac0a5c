bundle:
  name: stillroom-capture-only
  version: 0.1.0
  description: Files each session, and adds nothing to the model's context

hooks:
  - module: hooks-stillroom-capture
    source: ../bundle/modules/stillroom_module_capture
