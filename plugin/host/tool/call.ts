// One call of the allowlisted tool: the policy's check, the host's check, and the child's run.

import type { CheckedCall, Permit, RunReport } from '../../generated/types.ts'
import { type Child, depthOf, routedId } from '../children.ts'
import { specFor } from '../contract.ts'
import { type Agent, type Execution, type JobOutcome, messageOf, service, type Task } from '../host.ts'
import type { Yard } from '../yard.ts'
import { type Result, render, renderFailure } from './result.ts'

interface Arguments {
  description: string
  prompt: string
}

/** A child that has been admitted, and all that is needed to run it. */
interface Run {
  child: Child
  permit: Permit
  task: Task
}

export async function call(yard: Yard, args: unknown, exec: Execution): Promise<Result> {
  const { agent: parent, signal } = exec
  if (!parent) throw new Error('This tool can only be called by an agent.')
  const checked = await check(yard, parent, args, signal)
  signal.throwIfAborted()
  // The core has vouched for their shape.
  const { description, prompt } = args as Arguments
  const identity = yard.children.identify(routedId(), description, parent.id)
  const child = yard.dispatcher.admit({ child: identity, named: false, fork: false, takesRoute: true, call: checked })
  if (!child) throw new Error('No model policies are configured.')
  const { permit } = checked
  const run = { child, permit, task: { parent, prompt: [{ type: 'text', text: prompt }], maxDepth: permit.maxDepth } }
  return permit.background ? startJob(yard, run, exec) : complete(yard, run, signal)
}

async function check(yard: Yard, parent: Agent, args: unknown, signal: AbortSignal): Promise<CheckedCall> {
  const json = JSON.stringify(args ?? null, (_key, value) => (typeof value === 'string' ? value.toWellFormed() : value))
  yard.children.of(parent)
  const permit = yard.driver.read((core) => core.authorize(parent.id, depthOf(parent), json))
  if (permit.kind === 'refuse') throw new Error(permit.message)
  await yard.catalog.ready()
  const cap = permit.maxTokens === null ? {} : { maxTokens: permit.maxTokens }
  const objections = permit.selections.map((selection) =>
    yard.llm.resolveCallConfig({ ...selection, ...cap }, signal).then(() => null, messageOf),
  )
  return { permit, objections: await Promise.all(objections) }
}

/** The back end that starts fresh agents in this process. It is called `spawn` unless the owner renamed it. */
function spawner({ subagents }: Yard): string {
  const spawns = (name: string): boolean => {
    const backend = subagents.getProvider(name)
    return Boolean(backend?.prepareContinuable) && !backend?.inheritsParentContext
  }
  return ['spawn', ...subagents.list()].find(spawns) ?? 'spawn'
}

/** Runs the child to its end, and throws unless it finished. */
async function complete(yard: Yard, { child, permit, task }: Run, signal: AbortSignal): Promise<Result> {
  let report: RunReport | undefined
  child.onEnd = (ended) => {
    report = ended
  }
  const spec = specFor(task, { provider: spawner(yard), label: child.identity.label, signal, delivery: 'caller' })
  const activation = await yard.dispatcher.startAdmitted(child, spec)
  // The signal only cancels start-up. A failure to dispose is reported by the disposal below.
  const stop = (): void => void activation.dispose().catch(() => {})
  signal.addEventListener('abort', stop)
  try {
    if (signal.aborted) stop()
    const { stopReason, output } = await activation.result
    const text = output.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('')
    const result = { selection: report?.selection ?? permit.echo, subagentId: child.id, output: text }
    if (stopReason === 'completed') return result
    throw new Error(renderFailure(report?.failure ?? `Stop reason: ${stopReason}.`, result))
  } finally {
    signal.removeEventListener('abort', stop)
    await activation.dispose()
  }
}

function startJob(yard: Yard, run: Run, { callId, rootCallId }: Execution): Result {
  const killed = new AbortController()
  const done = (): Promise<JobOutcome> =>
    complete(yard, run, killed.signal).then(
      (result) => ({ status: 'completed', result: render(result) }),
      (error) => (killed.signal.aborted ? { status: 'killed' } : { status: 'failed', detail: messageOf(error) }),
    )
  try {
    const jobs = service(yard.root, 'jobs')
    if (!jobs) throw new Error('This host has no background jobs. Call again without run_in_background.')
    const jobId = jobs.start({
      kind: 'routed-subagent',
      label: run.child.identity.label,
      owner: run.task.parent.id,
      toolCall: { callId, rootCallId },
      run: () => ({ cancel: () => killed.abort(), done: done() }),
    })
    return { selection: run.permit.echo, jobId }
  } catch (error) {
    yard.children.end(run.child.id)
    throw error
  }
}
