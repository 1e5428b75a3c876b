// Every child starts in `subagents.startActivation`. The host has no hook there, so the method is wrapped.

import type { Lifetime } from '../common/lifetime.ts'
import type { RequestedRoute, Selection } from '../generated/types.ts'
import { type Agent, HostAgent } from './agent.ts'
import type { HostAgents } from './agents.ts'
import { type Backends, isLocal } from './backends.ts'
import { lackedPlace, mostChildren } from './capacity.ts'
import { unproxied } from './context.ts'
import type { DefaultRoute } from './default-route.ts'
import type { Findings } from './findings.ts'
import type * as dsh from './shapes.ts'
import { specFor, taskOf, withOptions } from './spec.ts'

/** A run of a child. */
export interface Activation {
  readonly childId: string
  readonly result: Promise<{ stopReason: string }>
}

/** A child that someone has asked the host to start. */
export interface PendingChild {
  /** The id that its caller chose, if any. */
  readonly id: string | undefined
  readonly label: string
  readonly parent: Agent
  readonly signal: AbortSignal
  readonly requested: RequestedRoute
  /** Whether it inherits its parent's conversation. */
  readonly fork: boolean
  /** Whether its back end takes a route. */
  readonly takesRoute: boolean
  /** Whether it will be an agent of this process. */
  readonly local: boolean
  /** Starts it as it was asked for, or with these changes. Only a local child can be given an id. */
  launch(changes?: { id: string; selection: Selection | null; maxTokens: number | null }): Promise<Activation>
  /** Whether `launch` threw this because its parent has as many children as the host allows. */
  lackedPlace(error: unknown): boolean
}

/** A child that the plugin starts itself, and waits for. */
export interface OwnChild {
  id: string
  label: string
  parent: Agent
  prompt: string
  maxDepth: number
  /** Cancels only its start. */
  signal: AbortSignal
}

export interface OwnRun {
  readonly result: Promise<{ stopReason: string; text: string }>
  /** Stops it if it is running, and frees its place. */
  dispose(): Promise<void>
}

export interface Subagents {
  /** Has `start` launch every child, the plugin's own included. */
  intercept(start: (child: PendingChild) => Promise<Activation>): void
  start(child: OwnChild): Promise<OwnRun>
  /** The host's limit on an agent's running children. */
  mostChildren(parent: Agent): number | undefined
}

type Launch = (spec: dsh.Spec) => Promise<dsh.Activation>

/** Wraps the method, and returns the undoing. If it has been wrapped again since, ours stays but does nothing. */
function wrap(service: dsh.Subagents, around: (spec: dsh.Spec, launch: Launch) => Promise<Activation>): () => void {
  const raw = unproxied(service)
  const [inner, own] = [raw.startActivation, Object.getOwnPropertyDescriptor(raw, 'startActivation')]
  let active: typeof around | undefined = around
  function startActivation(this: dsh.Subagents, spec: dsh.Spec): Promise<dsh.Activation> {
    const launch: Launch = (final) => inner.call(this, final)
    // `around` can only get an activation from `launch`.
    return active ? (active(spec, launch) as Promise<dsh.Activation>) : launch(spec)
  }
  raw.startActivation = startActivation
  return () => {
    active = undefined
    if (raw.startActivation !== startActivation) return
    if (own) Object.defineProperty(raw, 'startActivation', own)
    else Reflect.deleteProperty(raw, 'startActivation')
  }
}

interface Parts {
  service: dsh.Subagents
  backends: Backends
  defaultRoute: DefaultRoute
  agents: HostAgents
  findings: Findings
  lifetime: Lifetime
}

export function subagentsOf({ service, backends, defaultRoute, agents, findings, lifetime }: Parts): Subagents {
  let hasIntercepted = false

  function noteCompletion({ stopReason }: { stopReason: string }): void {
    if (stopReason === 'completed') findings.emit('runCompleted')
  }

  function describe(spec: dsh.Spec, launch: Launch): PendingChild | undefined {
    const [task, backend] = [taskOf(spec), backends.get(spec.provider)]
    findings.note('delegation', task !== undefined)
    if (!task || !backend) return undefined
    const { provider, model, reasoningEffort } = task.agentOptions ?? {}
    const local = isLocal(backend)
    return {
      id: spec.childId,
      label: spec.label ?? '',
      parent: agents.of(task.parent),
      signal: spec.signal,
      requested: {
        provider,
        model,
        reasoningEffort,
        hostDefault: defaultRoute.get(),
        callNamesModel: defaultRoute.callNamesModel(),
      },
      fork: backend.inheritsParentContext === true,
      takesRoute: backend.capabilities?.agentOptions === true,
      local,
      async launch(changes) {
        if (!changes) return launch(spec)
        const { id, selection, maxTokens } = changes
        const routed = selection ? withOptions(spec, { ...selection, ...(maxTokens ? { maxTokens } : {}) }) : spec
        const activation = await launch(local ? { ...routed, childId: id } : routed)
        if (agents.get(activation.childId)) findings.note('childIds', activation.childId === id)
        if (local) activation.result.then(noteCompletion, () => {})
        return activation
      },
      lackedPlace: (error) => lackedPlace(service, task.parent, error),
    }
  }

  return {
    intercept(start) {
      if (typeof service.startActivation !== 'function') return findings.note('delegation', false)
      const around = async (spec: dsh.Spec, launch: Launch): Promise<Activation> => {
        hasIntercepted = true
        const child = describe(spec, launch)
        return child ? start(child) : launch(spec)
      }
      lifetime.defer(wrap(service, around))
      // A child that has made no request yet is new, so it must have been started some other way.
      agents.onCreated(async (agent) => {
        if (agent.isChild && !hasIntercepted && HostAgent.from(agent).isNew()) findings.note('delegation', false)
      })
    },

    async start({ id, label, parent, prompt, maxDepth, signal }) {
      const task = { parent: HostAgent.from(parent).raw, prompt: [{ type: 'text', text: prompt }], maxDepth }
      const rest = { provider: backends.spawner(), label, signal, delivery: 'caller', childId: id } as const
      const activation = await service.startActivation(specFor(service, task, rest))
      const result = activation.result.then(({ stopReason, output }) => ({
        stopReason,
        text: output.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join(''),
      }))
      return { result, dispose: () => activation.dispose() }
    },

    mostChildren: (parent) => mostChildren(service, HostAgent.from(parent).raw),
  }
}
