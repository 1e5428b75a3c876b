// The host's request hooks: children's calls go through the core, and everyone else's are only counted.

import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Ticket } from '../generated/types.ts'
import { Attempt } from './attempt.ts'
import type { Child } from './children.ts'
import { selectionOf } from './contract.ts'
import { type Agent, type Chunk, isChild, type Recovery, type Stream, type StreamOptions } from './host.ts'
import { measure } from './prompt.ts'
import type { Yard } from './yard.ts'

export function watchRequests(yard: Yard): void {
  const { driver, children, agents, llm } = yard
  const attempts = new Map<Ticket, Attempt>()
  /** Our own second calls, which must not come round again. */
  const resent = new WeakSet<StreamOptions>()

  function open(child: Child, options: StreamOptions): Attempt | undefined {
    const selection = selectionOf(options)
    if (!selection || yard.closed) return undefined
    const call = { child: child.id, selection, purpose: options.purpose, prompt: measure(options) }
    return driver.ask((core) => {
      const ticket = core.request(call)
      if (ticket === null) return undefined
      // It must be listening before the core's first order goes out.
      const attempt = new Attempt(driver, ticket, () => attempts.delete(ticket))
      if (!options.purpose) child.replaceAttempt(attempt)
      attempts.set(ticket, attempt)
      return attempt
    })
  }

  async function* ofChild(child: Child, options: StreamOptions, pass: () => Stream): AsyncGenerator<Chunk> {
    const attempt = open(child, options)
    if (!attempt) return yield* pass()
    const resend = (signal: AbortSignal): Stream => {
      const again = Object.freeze({ ...options, signal })
      resent.add(again)
      return llm.stream(again)
    }
    try {
      yield* attempt.run({ signal: options.signal, pass, resend })
    } finally {
      // A step's attempt is its child's to release, since the verdict on a failure comes later.
      if (options.purpose) attempt.release()
    }
  }

  async function* counted(provider: string, session: string | undefined, stream: Stream): AsyncGenerator<Chunk> {
    driver.tell((core) => core.mainSent(provider, session))
    try {
      yield* stream
    } finally {
      driver.tell((core) => core.mainSettled(provider))
    }
  }

  async function recover(agent: Agent, signal: AbortSignal, next: () => Promise<Recovery>): Promise<Recovery> {
    const child = children.get(agent.id)
    const order = await child?.attempt?.verdict(signal)
    if (signal.aborted || order?.kind === 'fail') return undefined
    if (order?.kind !== 'retry' && order?.kind !== 'switch') return next()
    // A failure of our own making does no I/O, so repeating it at once would never let the host breathe.
    await nextTurn()
    if (yard.closed) return { kind: 'retry' }
    return order.kind === 'switch'
      ? child?.steering?.switchTo(order.selection, order.notice, signal)
      : { kind: 'retry' }
  }

  driver.on('order', ({ ticket, order }) => attempts.get(ticket)?.deliver(order))
  driver.prependListener('replaced', ({ message }) => {
    for (const attempt of attempts.values()) {
      attempt.deliver({ kind: 'fail', failure: { code: 'INTERNAL', message } })
      attempt.release()
    }
  })
  yard.defer(() => {
    for (const attempt of attempts.values()) attempt.release()
  })

  yard.on('llm/stream', (options, next) => {
    if (resent.has(options)) return next()
    const agent = options.sessionId === undefined ? undefined : agents.get(options.sessionId)
    const child = agent && children.of(agent, options.purpose ? undefined : selectionOf(options))
    if (child) return ofChild(child, options, next)
    if (!yard.configured) return next()
    return counted(options.provider, agent && !isChild(agent) && !options.purpose ? agent.id : undefined, next())
  })
  yard.on('agent/request-error', ({ agent, signal }, next) => recover(agent, signal, next))
  yard.on('agent/request', async ({ agent }, next) => {
    const config = await next()
    return children.of(agent)?.adjustRequest(config) ?? config
  })
  yard.on('system-prompt/assemble', async (_draft, { agent }, next) => {
    const assembly = await next()
    return (agent && children.of(agent)?.adjustPrompt(assembly)) ?? assembly
  })
}
