// The host's limit on an agent's running children. From 0.2.2 it can be asked for; before, it is a setting of the service.

import type { Agent, Subagents } from './shapes.ts'

export function mostChildren(subagents: Subagents, parent: Agent): number | undefined {
  return subagents.capacityOf?.(parent).limit ?? subagents.config?.maxActiveSubagents?.get()
}

/** Whether a start failed for lack of a place. The error's code is not confirmed beyond 0.2.3. */
export function lackedPlace(subagents: Subagents, parent: Agent, error: unknown): boolean {
  if ((error as { code?: unknown } | undefined)?.code === 'ACTIVATION_LIMIT_REACHED') return true
  const capacity = subagents.capacityOf?.(parent)
  return capacity !== undefined && capacity.running >= capacity.limit
}
