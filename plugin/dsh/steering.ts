// How an agent's route is set.
//
// Up to 0.2.1, `agent/request` may change any request's route. From 0.2.2, a step's route is fixed beforehand by
// `agent.model.select`, so a step cannot be repeated elsewhere.

import type { Selection } from '../generated/types.ts'
import type * as dsh from './shapes.ts'

export interface Steering {
  /** Whether the route of a step is fixed before it begins. */
  readonly fixesSteps: boolean
  /** Where the last request went, or the first will go. */
  current(): Selection | undefined
  /** Sets the route from the next request on, or from the next step if steps are fixed. */
  select(selection: Selection): void
  /** What must be written into each request and its prompt, if the host does not do so itself. */
  readonly override: Selection | undefined
}

export function selectionOf({ provider, model, reasoningEffort }: Partial<Selection>): Selection | undefined {
  return provider && model ? { provider, model, ...(reasoningEffort ? { reasoningEffort } : {}) } : undefined
}

export function steeringOf(agent: dsh.Agent): Steering {
  return agent.model ? bySelection(agent.model) : byRequest(agent)
}

function byRequest(agent: dsh.Agent): Steering {
  let selected: Selection | undefined
  return {
    fixesSteps: false,
    current: () => selectionOf(agent.session.requestHeader?.()?.config ?? agent.options),
    select(selection) {
      selected = selection
    },
    get override() {
      return selected
    },
  }
}

function bySelection(model: NonNullable<dsh.Agent['model']>): Steering {
  return {
    fixesSteps: true,
    current: () => model.current(),
    select: (selection) => model.select(selection),
    override: undefined,
  }
}
