// The store: the ledger and what hosts share, behind one asynchronous interface.
//
// The work is done on a thread that starts with the first call, and keeps the process alive only while one is open.

import { EventEmitter } from 'node:events'
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads'
import type { Exchange, Retention } from '../generated/types.ts'
import { PATIENCE_MS } from './backend.ts'
import type { Write } from './ledger.ts'
import type { Call, Message, Operations, Setup } from './worker.ts'

/** Beyond the thread's own patience: it may have yet to start. */
const LONGEST_EXIT_MS = 2 * PATIENCE_MS

interface Events {
  /** Another host has written, while this one watches. */
  changed: []
  /** Why the ledger cannot be used, or null when it can again. */
  ledgerFault: [string | null]
  /** The store has closed with usage that it could write nowhere. */
  lost: []
}

interface Thread {
  worker: Worker
  port: MessagePort
  closed: Setup['closed']
  calls: Map<number, PromiseWithResolvers<unknown>>
}

export class Store extends EventEmitter<Events> {
  readonly #path: string
  readonly #retention: Retention
  #thread: Thread | undefined
  #closing: Promise<void> | undefined
  #lastId = 0

  /** `path` is the ledger's. */
  constructor(path: string, retention: Retention) {
    super()
    this.#path = path
    this.#retention = retention
  }

  /** Starts the thread ahead of the first call. */
  warmUp(): void {
    this.#start()
  }

  /** Adds to the ledger, within a moment. */
  write(write: Write): void {
    if (!this.#closing) this.#start().port.postMessage({ name: 'write', argument: write } satisfies Call)
  }

  /** Rejects only if the store is closed or its thread has failed. */
  async ask<Name extends keyof Operations>(
    name: Name,
    argument: Parameters<Operations[Name]>[0],
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    if (this.#closing) throw new Error('the store is closed')
    const { port, calls } = this.#start()
    const [id, call] = [++this.#lastId, Promise.withResolvers<unknown>()]
    calls.set(id, call)
    port.ref()
    port.postMessage({ id, name, argument } satisfies Call)
    return call.promise as never
  }

  /** Makes a `last` exchange and writes all that is pending. */
  close(last: Exchange | null): Promise<void> {
    const end = async (): Promise<void> => void (await this.#thread?.worker.terminate())
    this.#closing ??= this.#thread || last ? this.ask('close', last).then(end, end) : Promise.resolve()
    return this.#closing
  }

  /** Blocks until `close` is done. Only for a process that is exiting. */
  waitUntilClosed(): void {
    if (!this.#thread) return
    const { port, closed } = this.#thread
    Atomics.wait(closed, 0, 0, LONGEST_EXIT_MS)
    for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) {
      if (next.message.event === 'lost') this.emit('lost')
    }
  }

  #start(): Thread {
    if (this.#thread) return this.#thread
    const { port1: port, port2 } = new MessageChannel()
    const closed = new Int32Array(new SharedArrayBuffer(4))
    const worker = new Worker(new URL('./store/worker.js', import.meta.url), {
      workerData: { path: this.#path, retention: this.#retention, port: port2, closed } satisfies Setup,
      transferList: [port2],
      // In place of the process's own, whose loaders this thread has no use for.
      execArgv: ['--disable-warning=ExperimentalWarning'],
    })
    const thread: Thread = { worker, port, closed, calls: new Map() }
    const stopped = (error: Error): void => {
      if (this.#thread === thread) this.#thread = undefined
      for (const call of thread.calls.values()) call.reject(error)
      port.close()
    }
    worker.on('error', stopped).on('exit', () => stopped(new Error("the store's thread has stopped")))
    port.on('message', (message: Message) => this.#receive(thread, message))
    worker.unref()
    port.unref()
    this.#thread = thread
    return thread
  }

  #receive({ port, calls }: Thread, message: Message): void {
    if ('id' in message) {
      calls.get(message.id)?.resolve(message.result)
      calls.delete(message.id)
      if (calls.size === 0) port.unref()
    } else if (message.event === 'ledgerFault') this.emit(message.event, message.detail)
    else this.emit(message.event)
  }
}
