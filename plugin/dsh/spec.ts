// The argument of `startActivation`. Its task is nested under `request` up to 0.2.2-rc.1, and flat from then on.

import type { CallConfig, Spec, Subagents, Task } from './shapes.ts'

/** The task of a spec, unless it has neither shape. */
export function taskOf(spec: Spec): Task | undefined {
  const task = spec.request ?? spec
  return task.parent ? (task as Task) : undefined
}

export function withOptions(spec: Spec, options: Partial<CallConfig>): Spec {
  const agentOptions = { ...taskOf(spec)?.agentOptions, ...options }
  return spec.request ? { ...spec, request: { ...spec.request, agentOptions } } : { ...spec, agentOptions }
}

/** A spec of the shape that this host takes. The release that made it flat also added `namesOf` and dropped `list`. */
export function specFor(subagents: Subagents, task: Task, rest: Spec): Spec {
  return subagents.namesOf || !subagents.list ? { ...rest, ...task } : { ...rest, request: task }
}
