// The adapter: all that the rest of the plugin sees of the host. It tells versions apart by their features, never by
// their numbers. docs/hosts.md lists what differs.

export type { Agent } from './agent.ts'
export type { Agents } from './agents.ts'
export type { Calls, HostCall } from './calls.ts'
export { type Chunk, contentOf, endOf, finish, isAnswer, type Stream, usageOf } from './chunks.ts'
export type { Commands } from './commands.ts'
export type { Credentials } from './credentials.ts'
export type { Findings } from './findings.ts'
export type { JobOutcome, Jobs } from './jobs.ts'
export type { Models } from './models.ts'
export type { Profile, ProfilePaths } from './profile.ts'
export type { Recoveries, Recovery } from './recovery.ts'
export { Config, defineRow, type HostRow, inject } from './row.ts'
export type { Activation, OwnChild, OwnRun, PendingChild, Subagents } from './subagents.ts'
export type { ToolCall, Tools } from './tools.ts'
export type { WebRoute } from './web.ts'
