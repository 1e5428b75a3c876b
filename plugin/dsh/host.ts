// Puts the adapter's parts together.

import type { Context } from '@deepseek-ai/cordis'
import type { Lifetime } from '../common/lifetime.ts'
import { type Agents, HostAgents } from './agents.ts'
import { Backends } from './backends.ts'
import { type Calls, callsOf } from './calls.ts'
import { type Commands, commandsOf } from './commands.ts'
import { service } from './context.ts'
import { type Credentials, credentialsOf } from './credentials.ts'
import { DefaultRoute } from './default-route.ts'
import { Findings } from './findings.ts'
import { Hiding } from './hiding.ts'
import { Hooks } from './hooks.ts'
import { type Jobs, jobsOf } from './jobs.ts'
import { Models } from './models.ts'
import { type Profile, profileOf } from './profile.ts'
import { HostRecoveries, type Recoveries } from './recovery.ts'
import { type Subagents, subagentsOf } from './subagents.ts'
import { Tools } from './tools.ts'

export interface Host {
  readonly agents: Agents
  readonly subagents: Subagents
  readonly calls: Calls
  readonly recoveries: Recoveries
  readonly models: Models
  readonly credentials: Credentials
  readonly tools: Tools
  readonly jobs: Jobs
  readonly commands: Commands
  readonly profile: Profile
  readonly findings: Findings
}

export function connect(root: Context, lifetime: Lifetime): Host {
  const [llm, subagents] = [service(root, 'llm'), service(root, 'subagents')]
  const findings = new Findings()
  const hooks = new Hooks(root, lifetime, findings)
  const hiding = new Hiding(lifetime, findings)
  const agents = new HostAgents(service(root, 'agents'), hooks, hiding, findings)
  const recoveries = new HostRecoveries(hooks, agents, findings)
  const backends = new Backends(subagents, hooks)
  const defaultRoute = new DefaultRoute(root, hooks, findings, lifetime)
  return {
    agents,
    subagents: subagentsOf({ service: subagents, backends, defaultRoute, agents, findings, lifetime }),
    calls: callsOf({ llm, hooks, agents, recoveries, hiding, findings }),
    recoveries,
    models: new Models(llm, hooks),
    credentials: credentialsOf(root),
    tools: new Tools(service(root, 'tools'), agents, findings, lifetime),
    jobs: jobsOf(root, findings),
    commands: commandsOf(root, agents, findings, lifetime),
    profile: profileOf(root, hooks, findings),
    findings,
  }
}
