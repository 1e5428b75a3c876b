// Shared state on a Valkey or Redis server, for hosts on several machines. Only a host that has one loads this.

import { isIP } from 'node:net'
import { Valkey } from 'iovalkey'
import type { Exchange, Reply, Server } from '../generated/types.ts'
import { type Backend, coded, PATIENCE_MS } from './backend.ts'
import script from './exchange.lua'

const KEEP_ALIVE_MS = 30_000
const OWN_KEYS = 3
const TOPIC_KEYS = ['values', 'versions', 'expiries']

type Answer = [] | [now: number, version: number, leases: [string, string][], entries: [number, string, string][]]
type Client = Valkey & { exchange(count: number, keys: string[], request: string, channel: string): Promise<Answer> }

/** A connection, made at once and never remade: the core decides when to try again. */
class Connection {
  readonly client: Client
  readonly ready: Promise<unknown>
  /** The client rejects with "Connection is closed", and gives the cause only as an event. */
  cause: Error | undefined

  constructor({ host, port, tls, database, username }: Server, password: string | undefined) {
    this.client = new Valkey({
      host,
      port,
      ...(tls && { tls: isIP(host) ? {} : { servername: host } }),
      lazyConnect: true,
      retryStrategy: () => null,
      enableReadyCheck: false,
      keepAlive: KEEP_ALIVE_MS,
      scripts: { exchange: { lua: script } },
    }) as Client
    this.client.on('error', (error) => {
      this.cause ??= error
    })
    // The client's own log-in only prints some failures, and goes on in the wrong database after another.
    this.ready = this.client.connect().then(async () => {
      if (password !== undefined) await this.client.call('AUTH', ...(username ? [username] : []), password)
      // Also for database 0: a server that needs a password says so only to a short command.
      await this.client.select(database)
    })
  }

  get isClosed(): boolean {
    return this.client.status === 'end'
  }
}

export class ValkeyBackend implements Backend {
  readonly #server: Server
  readonly #password: string | undefined
  readonly #prefix: string
  readonly #onChange: () => void
  #commands: Connection | undefined
  #listener: Connection | undefined
  #subscribed = false

  constructor(server: Server, onChange: () => void) {
    this.#server = server
    this.#password = server.passwordEnv === null ? undefined : process.env[server.passwordEnv] || undefined
    this.#prefix = `yardmaster:{${server.namespace}}:`
    this.#onChange = onChange
  }

  async exchange(request: Exchange): Promise<Reply> {
    if (this.#server.passwordEnv !== null && this.#password === undefined) throw coded('NOPASSWORD', '')
    const late = Promise.withResolvers<never>()
    const timer = setTimeout(() => late.reject(coded('ETIMEDOUT', '')), PATIENCE_MS)
    try {
      return await Promise.race([this.#run(request), late.promise])
    } catch (error) {
      const cause = this.#commands?.cause ?? this.#listener?.cause ?? error
      this.close()
      throw this.#describe(cause as Error)
    } finally {
      clearTimeout(timer)
    }
  }

  close(): void {
    for (const connection of [this.#commands, this.#listener]) connection?.client.disconnect()
    this.#commands = this.#listener = undefined
  }

  async #run(request: Exchange): Promise<Reply> {
    if (!this.#commands || this.#commands.isClosed) this.#commands = new Connection(this.#server, this.#password)
    const { client, ready } = this.#commands
    // Listening comes first, so that no change falls between the reply and the subscription.
    await Promise.all([ready, this.#listen(request)])

    const keys = ['version', 'leases', `host:${request.host}`]
    const topics: string[] = []
    function position(topic: string): number {
      if (!topics.includes(topic)) {
        topics.push(topic)
        keys.push(...TOPIC_KEYS.map((part) => `${part}:${topic}`))
      }
      return OWN_KEYS + 1 + topics.indexOf(topic) * TOPIC_KEYS.length
    }
    // Lua has no null.
    const json = JSON.stringify({ ...request, server: null }, (key, value) =>
      key === 'topic' ? position(value) : (value ?? undefined),
    )
    const named = keys.map((key) => this.#prefix + key)
    const answer = await client.exchange(named.length, named, json, this.#channel)
    if (answer.length === 0) return { kind: 'forgotten' }
    const [now, version, leases, entries] = answer
    const topicAt = (position: number): string => topics[(position - OWN_KEYS - 1) / TOPIC_KEYS.length] as string
    return { kind: 'done', now, version, leases, entries: entries.map(([at, ...rest]) => [topicAt(at), ...rest]) }
  }

  get #channel(): string {
    return `${this.#prefix}changes:${this.#server.database}`
  }

  async #listen({ host, watch }: Exchange): Promise<void> {
    if (this.#listener?.isClosed) this.#listener = undefined
    if (!this.#listener) this.#subscribed = false
    if (watch === this.#subscribed) return
    this.#listener ??= new Connection(this.#server, this.#password)
    const { client, ready } = this.#listener
    client.removeAllListeners('message').on('message', (_channel, sender) => sender === host || this.#onChange())
    this.#subscribed = watch
    await ready
    if (watch) await client.subscribe(this.#channel)
    else client.unsubscribe().catch(() => client.disconnect())
  }

  /** A server's error begins with its code, and may quote the command, password and all. */
  #describe({ name, message, code }: Error & { code?: string }): Error {
    const words = message.split(', with args')[0] ?? ''
    const safe = this.#password === undefined ? words : words.replaceAll(this.#password, '***')
    return coded(code ?? (name === 'ReplyError' ? (safe.split(' ')[0] ?? name) : name), safe)
  }
}
