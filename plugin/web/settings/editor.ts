// The staged edit of one row: what is stored, what the user has made of it, and what the validator says.
//
// It lives as long as the plugin, not the page, so leaving the page loses nothing.

import type { Problem, Row } from '../../generated/types.ts'
import { messageOf, storedProblems, validate } from '../api.ts'
import type { Client, Json, SetOperation, Store, StoredRow } from '../host.ts'
import { inBothLanguages } from '../words/index.ts'
import { Cursor } from './cursor.ts'
import { type Draft, type Finding, fromJson, isError, locate, repeatedKeys, toJson, withoutBlanks } from './draft.ts'

const RECHECK_DELAY_MS = 200

export interface Edit {
  readonly access: 'loading' | 'disabled' | 'readOnly' | 'writable'
  readonly stored: Json
  /** What was stored when the draft began. It differs from `stored` once someone else has saved. */
  readonly base: Json
  readonly draft: Draft
  readonly touched: boolean
  readonly findings: readonly Finding[]
  /** Why the host did not take the last request. */
  readonly failure?: string
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)

export const inConflict = (edit: Edit): boolean => !same(edit.base, edit.stored)
export const errorCount = (edit: Edit): number => edit.findings.filter(isError).length

export class Editor implements Store<Edit> {
  private edit: Edit = { access: 'loading', stored: {}, base: {}, draft: fromJson({}), touched: false, findings: [] }
  private revision?: number
  private recheck?: number
  private readonly listeners = new Set<() => void>()

  constructor(
    readonly row: Row,
    private readonly ctx: Client,
  ) {
    const form = ctx.configForms.get(row)
    this.receive(form.getSnapshot())
    ctx.effect(() => form.subscribe(() => this.receive(form.getSnapshot())))
    ctx.effect(() => () => clearTimeout(this.recheck))
  }

  getSnapshot = (): Edit => this.edit

  subscribe = (onChange: () => void): (() => void) => {
    this.listeners.add(onChange)
    if (!this.edit.touched) void this.check()
    return () => this.listeners.delete(onChange)
  }

  cursor(): Cursor {
    return new Cursor(this.edit.draft, this.edit.findings, (change) => {
      const draft = change(this.edit.draft) ?? fromJson({})
      this.publish({ draft, touched: this.differs(draft) })
      clearTimeout(this.recheck)
      if (this.edit.findings.length > 0) this.recheck = setTimeout(() => this.dropMended(), RECHECK_DELAY_MS)
    })
  }

  discard(): void {
    const { stored } = this.edit
    this.publish({ base: stored, draft: fromJson(stored), touched: false, findings: [], failure: undefined })
    if (this.listeners.size > 0) void this.check()
  }

  /** Settles a conflict in the draft's favour: the next save replaces what the other writer stored. */
  keepDraft(): void {
    this.publish({ base: this.edit.stored, failure: undefined })
  }

  /** Drops blank entries and shows every problem. Resolves to whether the draft may be saved. */
  async prepare(): Promise<boolean> {
    const draft = withoutBlanks(this.edit.draft)
    this.publish({ draft, touched: this.differs(draft), failure: undefined })
    const findings = await this.judge(draft)
    if (findings) this.publish({ findings })
    return findings !== undefined && errorCount(this.edit) === 0 && !inConflict(this.edit)
  }

  /** Stores the draft in one write. Resolves to whether the host took it. */
  async save(): Promise<boolean> {
    if (!this.edit.touched) return true
    // Someone else may have saved since `prepare`, while another row was being written.
    return !inConflict(this.edit) && this.write(toJson(this.edit.draft))
  }

  reset(): Promise<boolean> {
    return this.write({})
  }

  private async write(value: Json): Promise<boolean> {
    const { draft } = this.edit
    try {
      const reply = await this.ctx.remote.settings.mutate(this.row, operations(value), this.revision)
      if (!reply.ok) throw reply.error
      this.revision = reply.value.revision
      this.publish({ stored: value, base: value })
      // Typing may have gone on while the write was under way.
      if (this.edit.draft === draft) this.discard()
      return true
    } catch (error) {
      this.publish({ failure: messageOf(error) })
      return false
    }
  }

  private receive({ status, user, value, revision, writable }: StoredRow): void {
    if (status === 'unavailable' || revision === undefined) {
      this.publish({ access: status === 'unavailable' ? 'disabled' : 'loading' })
      return
    }
    // The file comes first: a hand edit that was refused is not running, and is what needs mending.
    const stored = (same(user, {}) ? value : user) ?? {}
    this.revision = revision
    this.publish({ access: writable ? 'writable' : 'readOnly', stored })
    const nothingToLose = !this.edit.touched || same(stored, toJson(this.edit.draft))
    if (inConflict(this.edit) && nothingToLose) this.discard()
  }

  private differs(draft: Draft): boolean {
    return !same(toJson(draft), this.edit.base) || repeatedKeys(draft).length > 0
  }

  private async check(): Promise<void> {
    const { draft } = this.edit
    const findings = await this.place(draft, storedProblems(this.row))
    if (findings && draft === this.edit.draft) this.publish({ findings })
  }

  /** While the user types, problems only go away. New ones wait for the next save. */
  private async dropMended(): Promise<void> {
    const { draft } = this.edit
    const findings = await this.judge(withoutBlanks(draft))
    if (!findings || draft !== this.edit.draft) return
    const spot = ({ trail }: Finding): string => JSON.stringify(trail.map(({ id, key }) => id ?? key))
    const shown = new Set(this.edit.findings.map(spot))
    this.publish({ findings: findings.filter((finding) => shown.has(spot(finding))) })
  }

  private async judge(draft: Draft): Promise<Finding[] | undefined> {
    const message = inBothLanguages((words) => words.settings.repeated)
    const repeats = repeatedKeys(draft).map((trail): Finding => ({ trail, severity: 'error', message }))
    return repeats.length > 0 ? repeats : this.place(draft, validate(this.row, toJson(draft)))
  }

  private async place(draft: Draft, problems: Promise<Problem[]>): Promise<Finding[] | undefined> {
    try {
      return (await problems).flatMap((problem) => locate(draft, problem))
    } catch (error) {
      this.publish({ failure: messageOf(error) })
      return undefined
    }
  }

  private publish(change: Partial<Edit>): void {
    this.edit = { ...this.edit, ...change }
    for (const listener of this.listeners) listener()
  }
}

/** Sets the whole row. The host's transport drops a key named `__proto__` from a value, but not from a path. */
function operations(value: Json, path: string[] = []): SetOperation[] {
  const own: SetOperation[] = path.length === 0 || path.at(-1) === '__proto__' ? [{ op: 'set', path, value }] : []
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : []
  return [...own, ...children.flatMap(([key, child]) => operations(child, [...path, key]))]
}
