// The host's shapes that the adapter uses, since the host publishes no declarations. What some version lacks is optional.

import type { Failure, Route, Selection } from '../generated/types.ts'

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
  readonly ctx: { tools: Pick<Tools, 'register' | 'restrict'> }
  readonly session: {
    readonly header: { origin?: string; parentSession?: string; delegationDepth?: number }
    requestHeader?(): { config: CallConfig } | undefined
    snapshotEvents?(): readonly { type: string; data: { label?: string } }[]
  }
  readonly model?: { current(): Selection | undefined; select(selection: Selection): void }
  steer(message: Message): void
  inject(message: Message): void
}

export interface StreamOptions extends CallConfig {
  messages: readonly Message[]
  system?: string
  tools?: readonly { name: string }[]
  sessionId?: string
  purpose?: string
  signal?: AbortSignal
}

export interface TokenUsage {
  inputTokens?: number
  outputTokens?: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
  totalTokens?: number
}

export type Chunk =
  | { type: 'text-delta' | 'reasoning-delta'; text: string }
  | { type: 'tool-call-delta'; argumentsDelta: string }
  | { type: 'usage'; usage: TokenUsage }
  | { type: 'finish'; reason: { kind: string; failure?: Failure } }
  | { type: 'block-start' }
  | { type: 'block-end'; block?: { type: string; text?: string } }

export type Stream = AsyncIterable<Chunk>

export interface ModelInfo {
  context?: { contextWindow: number }
  defaultMaxTokens?: number
  inputModalities?: readonly string[]
  reasoning?: { efforts: readonly { id: string }[] }
}

/** Where a provider's settings are, and what applies without them. */
export interface ConfigurableProvider {
  provider: string
  settingsNs: string
  settingsPath: string[]
  defaultBaseURL?: string
  baseURLEnv?: string
  nativeAuth?: { env?: string[] }
}

export interface CredentialStore {
  resolve(name: string): Promise<{ value: string } | undefined>
  readRecord?(key: string): Promise<{ key?: unknown; payload?: { access?: unknown; refresh?: unknown } } | undefined>
}

export interface Llm {
  listConfigurableProviders?(): ConfigurableProvider[]
  stream(options: StreamOptions): Stream
  listProviders(): { id: string }[]
  listModels(provider: string): Promise<{ id: string }[]>
  resolveModelInfo(provider: string, model: string): Promise<ModelInfo>
  resolveCallConfig(config: CallConfig, signal: AbortSignal): Promise<CallConfig>
}

/** What a child is to do. */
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
  name: string
  capabilities?: { agentOptions?: boolean }
  inheritsParentContext?: boolean
  continuable?: boolean
  prepareContinuable?: unknown
}

export interface Subagents {
  config?: { maxActiveSubagents?: Volatile<number> }
  startActivation(spec: Spec): Promise<Activation>
  getProvider(name: string): Backend | undefined
  list?(): string[]
  namesOf?: unknown
  capacityOf?(agent: Agent): { running: number; limit: number }
}

export interface Execution {
  agent?: Agent
  arguments?: { model?: unknown }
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
  restrict(filter: { deny: string[] }): () => void
  schemas?(scope?: Agent): readonly { name: string }[]
  getAll?(scope?: Agent): readonly { name: string }[]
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

export interface Connection {
  fetch: {
    register(route: {
      path: string
      methods: string[]
      requestBody: 'buffered'
      fetch(request: Request): Promise<Response>
    }): void
  }
}

export interface Profile {
  name: string
  dir: string
  home: string
  patchPath: string
  /** The rows given by `--patch`, up to 0.2.2. */
  overlays?: unknown[]
  /** Their files, from 0.3. */
  overlayPaths?: string[]
}

export interface Volatile<T> {
  get(): T
}

export interface Entry {
  options: { id: string; config?: unknown }
  fiber?: { config?: unknown }
}

export interface Assembly {
  tools?: { name: string }[]
  variables: Record<string, unknown>
}

export type Recovery = { kind: 'retry' } | undefined

export interface Services {
  llm: Llm
  subagents: Subagents
  agents: { get(id: string): Agent | undefined; list(): Agent[] }
  tools: Tools
  dshHomePath: ((...names: string[]) => string) | undefined
  connection: Connection | undefined
  credentials: CredentialStore | undefined
  subagentModelSelection: { defaultRoute?(): Route | undefined } | undefined
  commands: Commands | undefined
  jobs: Jobs | undefined
  loader: { entries(): Iterable<Entry> } | undefined
  profileContext: Profile | undefined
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
    'agent/request-error'(event: { agent: Agent }, next: () => Promise<Recovery>): Promise<Recovery>
    'agent/request-finish'(event: { agent?: Agent }, next?: () => Promise<Recovery>): Promise<Recovery>
    'llm/stream'(options: StreamOptions, next: () => Stream): Stream
    'llm/adapters-updated'(): void
    'llm/models-updated'(): void
    'settings/document-updated'(): void
    'app-boot/config-reload'(): void
    'loader/volatile-update'(): void
    'subagent/provider-added'(backend: Backend): void
    'subagent/start'(event: { id: string }): void
    'subagent/end'(event: { id: string; stopReason: string }): void
    'system-prompt/assemble'(
      draft: Assembly,
      about: { agent?: Agent },
      next: () => Promise<Assembly>,
    ): Promise<Assembly>
    'tools/execute'(exec: Execution, next: () => unknown): unknown
    'tools/result'(exec: Execution): void
    'yardmaster/order'(): void
  }
}
