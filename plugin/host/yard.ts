// The one engine that the three rows share. It is set up with the first row and leaves nothing after the last.

import type { Context, Events } from '@deepseek-ai/cordis'
import type { Core } from '../generated/core.js'
import type { Row } from '../generated/types.ts'
import { Catalog } from './catalog.ts'
import { Children } from './children.ts'
import { registerCommand } from './command.ts'
import { Dispatcher } from './dispatch.ts'
import { Driver } from './driver.ts'
import { type Agent, type Llm, type Subagents, service } from './host.ts'
import { Ledger } from './ledger/ledger.ts'
import { surveyProfile } from './profile.ts'
import { watchRequests } from './requests.ts'
import { Offers } from './tool/offers.ts'

const yards = new WeakMap<Context, Yard>()

/** A row as JSON. YAML has numbers that JSON lacks, and they must not turn into an absent value. */
function toJson(config: unknown): string {
  return JSON.stringify(config ?? null, (_key, value) =>
    typeof value === 'number' && !Number.isFinite(value) ? String(value) : value,
  )
}

export class Yard {
  readonly root: Context
  readonly llm: Llm
  readonly subagents: Subagents
  readonly agents: { get(id: string): Agent | undefined; list(): Agent[] }
  readonly driver = new Driver()
  readonly ledger: Ledger
  readonly children: Children
  readonly catalog: Catalog
  readonly dispatcher: Dispatcher
  /** Whether any row asks for anything. Until one does, every hook passes straight through. */
  configured = false
  closed = false
  readonly #offers: Offers
  /** The enabled rows, each with what a fresh core must be told: its last valid text, then any invalid edit of it. */
  readonly #rows = new Map<Row, { valid?: string | undefined; latest: string }>()
  readonly #disposers: (() => unknown)[] = []

  static of({ root }: Context): Yard {
    const yard = yards.get(root) ?? new Yard(root)
    yards.set(root, yard)
    return yard
  }

  private constructor(root: Context) {
    this.root = root
    this.llm = service(root, 'llm')
    this.subagents = service(root, 'subagents')
    this.agents = service(root, 'agents')
    this.ledger = new Ledger(this, service(root, 'dshHomePath')('yardmaster', 'ledger.sqlite'))
    this.children = new Children(this)
    this.catalog = new Catalog(this)
    this.dispatcher = new Dispatcher(this)
    this.#offers = new Offers(this)
    watchRequests(this)
    registerCommand(this)
    surveyProfile(this)
    // Not ahead of other listeners: a tool's name can only be seen to collide once the others are in place.
    this.defer(
      root.on('agent/created', async ({ agent }) => {
        await this.children.created(agent)
        this.#offers.offerTo(agent)
      }),
    )
    this.driver.on('replaced', () => {
      for (const [row, { valid, latest }] of this.#rows) {
        for (const json of new Set([valid ?? latest, latest])) this.#apply(row, json)
      }
    })
  }

  /** Listens, ahead of the host's own listeners, until the last row goes. */
  on<Name extends keyof Events>(name: Name, listener: Events[Name]): void {
    this.defer(this.root.on(name, listener, { prepend: true }))
  }

  defer(dispose: () => unknown): void {
    this.#disposers.push(dispose)
  }

  /** Asks the core about a configuration without applying it. */
  judge<T>(row: Row, config: unknown, question: (core: Core, json: string, taken: string[]) => T): T {
    const [json, taken] = [toJson(config), this.#offers.takenNames(row)]
    return this.driver.read((core) => question(core, json, taken))
  }

  configure(row: Row, config: unknown): void {
    const latest = toJson(config)
    const before = this.#rows.get(row)
    if (before?.latest === latest) return
    this.#rows.set(row, { valid: before?.valid, latest })
    this.#apply(row, latest)
    if (this.driver.tell((core) => core.isValid(row))) this.#rows.set(row, { valid: latest, latest })
  }

  disable(row: Row): void {
    this.#rows.delete(row)
    if (this.#rows.size > 0) this.#apply(row, undefined)
    else this.#close()
  }

  #close(): void {
    this.closed = true
    yards.delete(this.root)
    for (const dispose of this.#disposers.reverse()) dispose()
    this.driver.close()
  }

  #apply(row: Row, json: string | undefined): void {
    const taken = this.#offers.takenNames(row)
    this.driver.tell((core) => core.configure(row, json, taken))
    this.configured = this.driver.tell((core) => core.isConfigured()) ?? true
    this.catalog.invalidate()
    this.#offers.refresh()
  }
}
