// One call of the allowlisted tool: the policy's check, the host's check, and the child's run.

import { messageOf } from '../../common/errors.ts'
import type { Agent, JobOutcome, Jobs, Models, ToolCall } from '../../dsh/index.ts'
import type { CheckedCall, Permit, RunReport } from '../../generated/types.ts'
import type { Child, Children } from '../children.ts'
import type { Dispatcher } from '../dispatch.ts'
import type { Driver } from '../driver.ts'
import { type Result, render, renderFailure } from './result.ts'

interface Arguments {
  description: string
  prompt: string
}

/** A child that has been admitted, and all that is needed to run it. */
interface Run {
  child: Child
  permit: Permit
  parent: Agent
  prompt: string
}

interface Parts {
  driver: Driver
  models: Pick<Models, 'objection'>
  jobs: Jobs
  children: Children
  dispatcher: Dispatcher
}

export class RoutedCalls {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async execute(call: ToolCall): Promise<Result> {
    const { driver, children, dispatcher } = this.#parts
    const checked = await this.#check(call)
    call.signal.throwIfAborted()
    // The core has vouched for their shape.
    const { description, prompt } = call.arguments as Arguments
    const id = driver.read((core) => core.routedId(crypto.randomUUID()))
    const identity = children.identify(id, description, call.agent.id)
    const child = dispatcher.admit({ child: identity, requested: {}, fork: false, takesRoute: true, call: checked })
    if (!child) throw new Error('No model policies are configured.')
    const run = { child, permit: checked.permit, parent: call.agent, prompt }
    return run.permit.background ? this.#startJob(run, call) : this.#complete(run, call.signal)
  }

  async #check({ agent, arguments: args, signal }: ToolCall): Promise<CheckedCall> {
    const { driver, models, children, dispatcher } = this.#parts
    const json = JSON.stringify(args ?? null, (_key, value) =>
      typeof value === 'string' ? value.toWellFormed() : value,
    )
    await children.of(agent)
    const permit = driver.read((core) => core.authorize(agent.id, agent.depth, json))
    if (permit.kind === 'refuse') throw new Error(permit.message)
    await dispatcher.ready(agent.id)
    const objections = permit.selections.map((selection) => models.objection(selection, permit.maxTokens, signal))
    return { permit, objections: await Promise.all(objections) }
  }

  /** Runs the child to its end, and throws unless it finished. */
  async #complete({ child, permit, parent, prompt }: Run, signal: AbortSignal): Promise<Result> {
    let report: RunReport | undefined
    child.onEnd = (ended) => {
      report = ended
    }
    const run = await this.#parts.dispatcher.startAdmitted(child, { parent, prompt, maxDepth: permit.maxDepth, signal })
    // A failure to dispose is reported by the disposal below.
    const stop = (): void => void run.dispose().catch(() => {})
    signal.addEventListener('abort', stop)
    try {
      if (signal.aborted) stop()
      const { stopReason, text } = await run.result
      const result = { selection: report?.selection ?? permit.echo, subagentId: child.id, output: text }
      if (stopReason === 'completed') return result
      throw new Error(renderFailure(report?.failure ?? `Stop reason: ${stopReason}.`, result))
    } finally {
      signal.removeEventListener('abort', stop)
      await run.dispose()
    }
  }

  #startJob(run: Run, call: ToolCall): Result {
    const job = (killed: AbortSignal): Promise<JobOutcome> =>
      this.#complete(run, killed).then(
        (result) => ({ status: 'completed', result: render(result) }),
        (error) => (killed.aborted ? { status: 'killed' } : { status: 'failed', detail: messageOf(error) }),
      )
    try {
      return {
        selection: run.child.start.echo ?? run.permit.echo,
        jobId: this.#parts.jobs.start(call, run.child.identity.label, job),
      }
    } catch (error) {
      this.#parts.children.end(run.child)
      throw error
    }
  }
}
