# The three rows share one engine. Each does nothing until a profile gives it a `config`.
- insert:
    - id: yardmaster
      name: dsh-yardmaster
    - id: subagent-default-model
      name: dsh-yardmaster/pool
    - id: routed-subagent
      name: dsh-yardmaster/routed
