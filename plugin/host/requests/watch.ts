// Children's model calls go through the core, and everyone else's are only counted.

import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Lifetime } from '../../common/lifetime.ts'
import {
  type Agent,
  type Calls,
  type Chunk,
  contentOf,
  endOf,
  type HostCall,
  type Recoveries,
  usageOf,
} from '../../dsh/index.ts'
import type { Core } from '../../generated/core.js'
import type { Settlement, Ticket } from '../../generated/types.ts'
import type { Child, Children } from '../children.ts'
import type { Configuration } from '../configuration.ts'
import { CoreTrapped, type Driver } from '../driver.ts'
import { Attempt } from './attempt.ts'
import { Pulse } from './pulse.ts'
import { Spares } from './spares.ts'

interface Parts {
  driver: Driver
  calls: Calls
  recoveries: Recoveries
  configuration: Pick<Configuration, 'active'>
  children: Children
  lifetime: Lifetime
}

export function watchRequests({ driver, calls, recoveries, configuration, children, lifetime }: Parts): void {
  const attempts = new Map<Ticket, Attempt>()
  const spares = new Spares(driver)

  function open(child: Child, { selection, purpose, measure }: HostCall): Attempt | undefined {
    if (lifetime.ended) return undefined
    const compactsOnSwitch = child.agent?.compactsOnSwitch ?? false
    const call = { child: child.id, selection, purpose, prompt: measure(), compactsOnSwitch }
    return driver.ask((core) => {
      const ticket = core.request(call)
      if (ticket === null) return undefined
      // It must be listening before the core's first order goes out.
      const attempt = new Attempt(driver, spares, ticket, () => attempts.delete(ticket))
      if (!purpose) child.replaceAttempt(attempt)
      attempts.set(ticket, attempt)
      return attempt
    })
  }

  async function* ofChild(agent: Agent, call: HostCall): AsyncGenerator<Chunk> {
    const child = await children.of(agent, call.purpose ? undefined : call.selection)
    const attempt = child && open(child, call)
    if (!attempt) return yield* call.pass()
    try {
      yield* attempt.run(call)
    } finally {
      // A step's attempt is its child's to release, since the verdict on a failure comes later.
      if (call.purpose) attempt.release()
    }
  }

  async function* counted({ agent, selection, purpose, measure, pass }: HostCall): AsyncGenerator<Chunk> {
    const { provider } = selection
    const session = purpose ? undefined : agent?.id
    let counts = false
    const report = (event: (core: Core) => unknown): void => {
      driver.start()
      if (counts) driver.tell(event)
    }
    // A host's first request does not wait for the core to start.
    driver.whenStarted(() => {
      counts = configuration.active
      report((core) => core.mainSent(provider, session))
    })
    const pulse = new Pulse(() => report((core) => core.mainProgressed(provider)))
    const seen: Settlement = { outcome: 'cancelled', streamed: 0 }
    try {
      for await (const chunk of pass()) {
        const [content, end] = [contentOf(chunk), endOf(chunk)]
        pulse.add(content)
        seen.streamed += Buffer.byteLength(content)
        seen.usage = usageOf(chunk) ?? seen.usage
        if (end) seen.outcome = end.failure ? { failed: end.failure } : 'answered'
        yield chunk
      }
    } finally {
      report((core) => {
        if (core.hasPlan(provider)) core.mainUsed(selection, measure(), seen)
        core.mainSettled(provider)
      })
    }
  }

  driver.on('order', ({ ticket, order }) =>
    order.kind === 'close' ? spares.close(ticket) : attempts.get(ticket)?.deliver(order),
  )
  driver.prependListener('replaced', ({ message }) => {
    spares.closeAll()
    for (const attempt of attempts.values()) {
      attempt.deliver({ kind: 'fail', failure: { code: CoreTrapped.code, message } })
      attempt.release()
    }
  })
  lifetime.defer(() => {
    const open = [...attempts]
    spares.closeAll()
    for (const [, attempt] of open) attempt.release()
    driver.tell((core) => open.map(([ticket, attempt]) => core.settle(ticket, attempt.interruption)))
  })

  calls.intercept((call) => {
    if (call.agent?.isChild) return ofChild(call.agent, call)
    return !driver.started || configuration.active ? counted(call) : call.pass()
  })
  recoveries.decideBy(async (agent, signal) => {
    const order = await children.get(agent.id)?.attempt?.verdict(signal)
    if (order?.kind === 'fail') return order
    if (order?.kind !== 'retry' && order?.kind !== 'switch') return { kind: 'defer' }
    // A failure of our own making does no I/O, so repeating it at once would never let the host breathe.
    await nextTurn()
    return lifetime.ended ? { kind: 'retry' } : order
  })
}
