// The staged edit of one row: what is stored, what the user has made of it, and what the core says of that.

import type { Problem, Row, Spelling } from '../../generated/types.ts'
import { Cell } from '../cell.ts'
import type { RowStore, StoredRow } from '../dsh/rows.ts'
import { Failure } from '../failure.ts'
import { type Json, same } from '../json.ts'
import { Cursor } from './cursor.ts'
import { type Draft, follow, fromJson, renumbered, respelt, tidied, toJson } from './draft.ts'
import {
  displacedKeys,
  type Finding,
  isError,
  locate,
  repeatedKeys,
  stillStanding,
  untouchedWarnings,
} from './findings.ts'

export interface Edit {
  readonly access: StoredRow['access']
  /** Whether a save would drop comments from the file. */
  readonly hasComments?: boolean
  readonly stored: Json
  /** What was stored when the draft began. It differs from `stored` once someone else has saved. */
  readonly base: Json
  readonly draft: Draft
  readonly touched: boolean
  readonly findings: readonly Finding[]
  /** Why the last write came to nothing. */
  readonly failure?: Failure
}

/** What the core says of one row. */
export interface Verdict {
  problems: Problem[]
  spellings: Spelling[]
  hasComments: boolean
  /** False if an error in any row kept the core from looking at the whole. */
  complete: boolean
}

export const inConflict = (edit: Edit): boolean => !same(edit.base, edit.stored)
export const errorCount = (edit: Edit): number => edit.findings.filter(isError).length

export class Editor {
  readonly state = new Cell<Edit>({
    access: 'loading',
    stored: {},
    base: {},
    draft: fromJson({}),
    touched: false,
    findings: [],
  })
  /** The draft before any edit. It is `base` as the core reads it. */
  private pristine: Json = {}
  /** The draft that the findings are about. */
  private judged: Draft = null
  /** What the host last said is stored. Just after a write, that may still be the row before it. */
  private received?: Json
  private readonly storageKey: string

  constructor(
    readonly row: Row,
    private readonly store: RowStore,
  ) {
    this.storageKey = `dsh-yardmaster.draft.${row}`
    this.restore()
    this.receive()
    store.state.subscribe(() => this.receive())
  }

  private get edit(): Edit {
    return this.state.get()
  }

  cursor(): Cursor {
    const { draft, findings } = this.edit
    return new Cursor(draft, findings, (change) => this.publish({ draft: change(this.edit.draft) ?? fromJson({}) }))
  }

  discard(): void {
    const { stored } = this.edit
    this.pristine = stored
    this.publish({ base: stored, draft: fromJson(stored), findings: [], failure: undefined })
  }

  /** Settles a conflict in the draft's favour: the next save replaces what the other writer stored. */
  keepDraft(): void {
    this.pristine = this.edit.stored
    this.publish({ base: this.edit.stored, failure: undefined })
  }

  /** Drops what was left blank, before a save. */
  tidy(): void {
    if (this.edit.touched) this.publish({ draft: tidied(this.edit.draft), failure: undefined })
  }

  /** Takes the verdict on `judged`, the draft as it was sent. While the user is `typing`, nothing new is shown. */
  accept(judged: Draft, { problems, spellings, hasComments, complete }: Verdict, typing: boolean): void {
    const { draft, touched, findings: shown } = this.edit
    const repeats = repeatedKeys(judged)
    const found = repeats.length > 0 ? repeats : problems.flatMap((problem) => locate(judged, problem))
    found.push(...displacedKeys(judged))
    const fresh = typing ? stillStanding(found, shown) : found
    const kept = complete && repeats.length === 0 ? [] : untouchedWarnings(shown, fresh, this.judged, judged)
    const next = repeats.length > 0 || (typing && touched) ? draft : respelt(draft, spellings)
    if (!touched) this.pristine = toJson(next)
    this.judged = next
    this.publish({ draft: next, hasComments, findings: [...fresh, ...kept] })
  }

  /** Stores the draft in one write. Resolves to whether the host took it. */
  async save(): Promise<boolean> {
    // Someone else may have saved since the review, while another row was being written.
    return !inConflict(this.edit) && this.write(toJson(this.edit.draft))
  }

  async reset(): Promise<boolean> {
    const written = await this.write({})
    if (written) this.discard()
    return written
  }

  private async write(value: Json): Promise<boolean> {
    try {
      await this.store.write(value)
      this.rebase(value)
      return true
    } catch (error) {
      this.publish({ failure: Failure.of(error) })
      return false
    }
  }

  /** Takes `stored` as what the draft began from. Whatever was typed meanwhile stays. */
  private rebase(stored: Json): void {
    this.pristine = stored
    this.publish({ stored, base: stored, failure: undefined })
  }

  private receive(): void {
    const row = this.store.state.get()
    if (!('value' in row)) {
      this.publish({ access: row.access })
      return
    }
    const stored = row.value
    if (row.access === this.edit.access && same(stored, this.received)) return
    this.received = stored
    this.publish({ access: row.access, stored })
    if (!inConflict(this.edit)) return
    if (same(stored, toJson(this.edit.draft))) this.rebase(stored)
    else if (!this.edit.touched) this.discard()
  }

  /** Picks up the edit that a reload interrupted. */
  private restore(): void {
    const kept = sessionStorage.getItem(this.storageKey)
    if (kept === null) return
    const { base, draft }: Pick<Edit, 'base' | 'draft'> = JSON.parse(kept)
    this.pristine = base
    this.publish({ stored: base, base, draft: renumbered(draft) })
  }

  private publish(change: Partial<Edit>): void {
    const { base, draft } = { ...this.edit, ...change }
    const touched = !same(toJson(draft), this.pristine) || [...repeatedKeys(draft), ...displacedKeys(draft)].length > 0
    this.state.set({ ...this.edit, ...change, touched })
    try {
      // A password may have been typed into the store's fields by mistake, so an edit of those is not kept.
      const keeps = touched && same(storeOf(draft), storeOf(fromJson(base)))
      if (keeps) sessionStorage.setItem(this.storageKey, JSON.stringify({ base, draft }))
      else sessionStorage.removeItem(this.storageKey)
    } catch {
      // A draft that is not kept is still guarded by the question before leaving.
    }
  }
}

function storeOf(draft: Draft): Json {
  return toJson(follow(draft, 'store')?.value ?? null)
}
