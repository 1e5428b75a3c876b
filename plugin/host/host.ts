// The shapes of the host that this plugin uses. The host publishes no type declarations of its own.

import type { Context } from '@deepseek-ai/cordis'
import type { Failure, Selection } from '../generated/types.ts'

export interface Block {
  type: string
  text?: string
  arguments?: string
}

export interface Message {
  content: readonly Block[]
}

export interface CallConfig extends Selection {
  maxTokens?: number
}

export interface Agent {
  readonly id: string
  readonly options: Partial<CallConfig>
  readonly ctx: { tools: Pick<Tools, 'register'> }
  readonly session: {
    readonly header: { origin?: string; parentSession?: string; delegationDepth?: number }
    requestHeader(): { config: CallConfig } | undefined
    snapshotEvents(): readonly { type: string; data: { label?: string } }[]
  }
  /** From 0.2.2 on. */
  readonly model?: { current(): Selection | undefined; select(selection: Selection): void }
  steer(message: Message): void
  inject(message: Message): void
}

export interface StreamOptions extends CallConfig {
  messages: readonly Message[]
  tools?: readonly object[]
  sessionId?: string
  purpose?: string
  signal?: AbortSignal
}

export interface TokenUsage {
  inputTokens?: number
  outputTokens?: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
}

export type Chunk =
  | { type: 'text-delta' | 'reasoning-delta'; text: string }
  | { type: 'tool-call-delta'; argumentsDelta: string }
  | { type: 'usage'; usage: TokenUsage }
  | { type: 'finish'; reason: { kind: string; failure?: Failure } }
  | { type: 'block-start' | 'block-end' }

export type Stream = AsyncIterable<Chunk>

export interface ModelInfo {
  context?: { contextWindow: number }
  inputModalities?: readonly string[]
  reasoning?: { efforts: readonly { id: string }[] }
}

export interface Llm {
  stream(options: StreamOptions): Stream
  listProviders(): { id: string }[]
  listModels(provider: string): Promise<{ id: string }[]>
  resolveModelInfo(provider: string, model: string): Promise<ModelInfo>
  resolveCallConfig(config: CallConfig, signal: AbortSignal): Promise<CallConfig>
}

/** What a child is to do. Before 0.2.2 this is the spec's `request`; since then its fields are the spec's own. */
export interface Task {
  prompt: Block[]
  parent: Agent
  agentOptions?: Partial<CallConfig>
  maxDepth?: number
}

export interface Spec extends Partial<Task> {
  /** The back end, such as `spawn` or `fork`. */
  provider: string
  label?: string
  signal: AbortSignal
  delivery: 'caller' | 'parent'
  childId?: string
  request?: Task
}

export interface Activation {
  childId: string
  result: Promise<{ stopReason: string; output: readonly Block[] }>
  dispose(): Promise<void>
}

export interface Backend {
  capabilities: { agentOptions?: boolean }
  inheritsParentContext?: boolean
  /** Present if its children are agents of this process. */
  prepareContinuable?: unknown
}

export interface Subagents {
  config?: { maxActiveSubagents?: Volatile<number> }
  startActivation(spec: Spec): Promise<Activation>
  getProvider(name: string): Backend | undefined
  list(): string[]
}

export interface Execution {
  agent?: Agent
  signal: AbortSignal
  callId: string
  rootCallId: string
}

export interface ToolDefinition<Value = unknown> {
  name: string
  description: string
  parameters: object
  output: { schema: object; render(args: unknown, value: Value): Block[] }
  isConcurrencySafe(): boolean
  execute(args: unknown, exec: Execution): Promise<Value>
}

export interface Tools {
  register(definition: ToolDefinition): () => void
  get(name: string, scope?: Agent): ToolDefinition | undefined
  schemas(scope?: Agent): { name: string }[]
}

export interface JobOutcome {
  status: 'completed' | 'failed' | 'killed'
  detail?: string
  result?: string
}

export interface Jobs {
  start(spec: {
    kind: string
    label: string
    owner: string
    toolCall: Pick<Execution, 'callId' | 'rootCallId'>
    run(): { cancel(): void; done: Promise<JobOutcome> }
  }): string
}

export interface Commands {
  register(command: {
    name: string
    description: string
    input: { hint: string }
    handler(call: { agent: Agent; rawInput: string }): Promise<{ kind: 'success' | 'error'; text: string }>
  }): () => void
}

export interface Profile {
  name: string
  dir: string
  home: string
  patchPath: string
}

export interface Volatile<T> {
  get(): T
}

export interface Entry {
  options: { id: string; config?: unknown }
}

export interface Assembly {
  tools: { name: string }[]
  variables: Record<string, unknown>
}

export type Recovery = { kind: 'retry' } | undefined

interface Services {
  llm: Llm
  subagents: Subagents
  agents: { get(id: string): Agent | undefined; list(): Agent[] }
  tools: Tools
  dshHomePath: (...names: string[]) => string
  commands: Commands | undefined
  jobs: Jobs | undefined
  loader: { entries(): Iterable<Entry> } | undefined
  profileContext: Profile | undefined
}

/** The services without which no row starts. */
export const REQUIRED_SERVICES = ['llm', 'subagents', 'agents', 'tools']

export function service<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] {
  return ctx.get(name)
}

export function isChild(agent: Agent): boolean {
  return agent.session.header.origin === 'subagent'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

declare module '@deepseek-ai/cordis' {
  interface Fiber {
    entry?: Entry
  }

  interface Events {
    'agent/created'(event: { agent: Agent }): Promise<void> | void
    'agent/disposed'(event: { agent: Agent }): void
    'agent/status'(event: { agent: Agent; status: 'idle' | 'running' }): void
    'agent/error'(event: { agent: Agent; error: unknown }): void
    'agent/request'(event: { agent: Agent }, next: () => Promise<CallConfig>): Promise<CallConfig>
    'agent/request-error'(
      event: { agent: Agent; signal: AbortSignal },
      next: () => Promise<Recovery>,
    ): Promise<Recovery>
    'llm/stream'(options: StreamOptions, next: () => Stream): Stream
    'llm/adapters-updated'(): void
    'settings/document-updated'(): void
    'app-boot/config-reload'(): void
    'loader/volatile-update'(): void
    'subagent/start'(event: { id: string }): void
    'subagent/end'(event: { id: string; stopReason: string }): void
    'system-prompt/assemble'(
      draft: Assembly,
      about: { agent?: Agent },
      next: () => Promise<Assembly>,
    ): Promise<Assembly>
    'tools/result'(exec: Execution): void
  }
}
