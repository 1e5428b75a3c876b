// Tells the core what the adapter finds out about the host, and puts the core's alerts where the owner sees them.

import { messageOf } from '../common/errors.ts'
import type { Agents, Findings, Profile } from '../dsh/index.ts'
import type { Effect } from '../generated/types.ts'
import type { Driver } from './driver.ts'

interface Parts {
  driver: Driver
  findings: Findings
  agents: Agents
  profile: Pick<Profile, 'language'>
}

export function reportTouchpoints({ driver, findings }: Pick<Parts, 'driver' | 'findings'>): void {
  const reportAll = (): void => {
    for (const [touchpoint, works] of findings.all()) driver.tell((core) => core.touchpoint(touchpoint, works))
  }
  const reportError = (why: string): void => void driver.tell((core) => core.internalError(why))
  driver.whenStarted(reportAll)
  driver.on('replaced', reportAll)
  driver.on('replaced', (trap) => reportError(`the core has restarted after ${messageOf(trap.cause)}`))
  findings.on('failed', reportError)
  findings.on('found', (touchpoint, works) => {
    if (driver.started) driver.tell((core) => core.touchpoint(touchpoint, works))
  })
  findings.on('runCompleted', () => driver.tell((core) => core.runCompleted()))
}

/**
 * Desktop users do not see standard error, so each alert also goes into a session. It waits for a main agent's next tool
 * result, where it costs no extra step.
 */
export function showAlerts({ driver, agents, profile }: Omit<Parts, 'findings'>): void {
  const unseen: Extract<Effect, { kind: 'alert' }>[] = []
  driver.on('alert', (alert) => unseen.push(alert))
  agents.on('toolResult', (agent) => {
    if (agent.isChild) return
    for (const { message, summary } of unseen.splice(0)) agent.notify(message, summary[profile.language()])
  })
}
