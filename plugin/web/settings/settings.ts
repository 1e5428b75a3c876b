// The three rows edited as one configuration: reviewed together, and saved only if all that were edited pass.
//
// It lives as long as the plugin, not the page, so leaving the page loses nothing.

import { ROWS } from '../../common/messages.ts'
import type { PriceList, Row } from '../../generated/types.ts'
import { review } from '../api.ts'
import { Cell } from '../cell.ts'
import type { RowStore } from '../dsh/rows.ts'
import { Failure } from '../failure.ts'
import { tidied, toJson } from './draft.ts'
import { Editor, errorCount, inConflict } from './editor.ts'
import { isError } from './findings.ts'

const REVIEW_DELAY_MS = 200

export type Progress =
  | { step: 'opening' | 'editing' | 'saving' | 'saved' }
  /** Saving would drop the comments in these rows. */
  | { step: 'asking'; rows: Row[] }
  /** The host writes one row at a time, so others may have been `saved` before `row` was refused. */
  | { step: 'refused'; row?: Row; saved: Row[] }

export class Settings {
  readonly editors: Record<Row, Editor>
  readonly progress = new Cell<Progress>({ step: 'opening' })
  readonly prices = new Cell<PriceList | undefined>(undefined)
  /** Why the last review came to nothing. */
  readonly failure = new Cell<Failure | undefined>(undefined)

  constructor(storeOf: (row: Row) => RowStore) {
    this.editors = Object.fromEntries(ROWS.map((row) => [row, new Editor(row, storeOf(row))])) as Record<Row, Editor>
  }

  private get all(): Editor[] {
    return Object.values(this.editors)
  }

  private get edited(): Editor[] {
    return this.all.filter(({ state }) => state.get().touched)
  }

  /** Has the browser ask before edits are lost with its tab, until the result is called. */
  guardEdits(): () => void {
    // Desktop would not ask, but silently refuse to close. There a reload is the only risk, and drafts outlast that.
    const asks = location.protocol.startsWith('http')
    const ask = (event: Event): void => {
      if (asks && this.edited.length > 0) event.preventDefault()
    }
    addEventListener('beforeunload', ask)
    return () => removeEventListener('beforeunload', ask)
  }

  /** Keeps the findings up to date while the page is open, which is until the result is called. */
  open(): () => void {
    let timer: number | undefined
    const stops = this.all.map(({ state }) => {
      let last = state.get()
      return state.subscribe(() => {
        const { draft, base, access } = state.get()
        if (draft === last.draft && base === last.base && access === last.access) return
        last = state.get()
        clearTimeout(timer)
        timer = setTimeout(() => this.refresh(), REVIEW_DELAY_MS)
      })
    })
    this.progress.set({ step: 'opening' })
    void this.review(false).then(() => this.progress.set({ step: 'editing' }))
    return () => {
      clearTimeout(timer)
      for (const stop of stops) stop()
    }
  }

  /** Comments are dropped only once the user has `agreed` to that. */
  async save(agreed = false): Promise<void> {
    this.progress.set({ step: 'saving' })
    for (const editor of this.all) editor.tidy()
    if (!(await this.review(false))) return this.progress.set({ step: 'refused', saved: [] })

    const { edited } = this
    const judged = edited.length > 0 ? edited : this.all
    const faulty = judged.find(({ state }) => errorCount(state.get()) > 0 || inConflict(state.get()))
    if (faulty) return this.progress.set({ step: 'refused', row: faulty.row, saved: [] })
    const commented = edited.filter(({ state }) => state.get().hasComments).map(({ row }) => row)
    if (commented.length > 0 && !agreed) return this.progress.set({ step: 'asking', rows: commented })

    const saved: Row[] = []
    for (const editor of edited) {
      if (!(await editor.save())) return this.progress.set({ step: 'refused', row: editor.row, saved })
      saved.push(editor.row)
    }
    this.progress.set({ step: 'saved' })
  }

  discard(): void {
    for (const editor of this.edited) editor.discard()
    this.progress.set({ step: 'editing' })
  }

  async reset(row: Row): Promise<void> {
    this.progress.set({ step: 'saving' })
    this.progress.set((await this.editors[row].reset()) ? { step: 'saved' } : { step: 'refused', row, saved: [] })
  }

  private refresh(): void {
    const typing = this.edited.length > 0
    if (!typing || this.all.some(({ state }) => state.get().findings.length > 0)) void this.review(typing)
  }

  /** Has the core judge the whole configuration as it would be saved. Resolves to whether it answered. */
  private async review(typing: boolean): Promise<boolean> {
    const asked = this.all.map((editor) => {
      const { draft, touched } = editor.state.get()
      return { editor, draft, touched, sent: touched ? tidied(draft) : draft }
    })
    try {
      const { problems, prices, rows } = await review({
        drafts: Object.fromEntries(asked.map(({ editor, sent }) => [editor.row, toJson(sent)])),
        edited: asked.filter(({ touched }) => touched).map(({ editor }) => editor.row),
      })
      this.failure.set(undefined)
      this.prices.set(prices)
      // An answer about drafts that have changed since is worth nothing. Typing asks again by itself.
      if (asked.some(({ editor, draft }) => editor.state.get().draft !== draft)) return typing || this.review(false)
      const complete = !problems.some(({ problem }) => isError(problem))
      for (const { editor, sent } of asked) {
        const own = problems.filter(({ row }) => row === editor.row).map(({ problem }) => problem)
        editor.accept(sent, { ...rows[editor.row], problems: own, complete }, typing)
      }
      return true
    } catch (error) {
      this.failure.set(Failure.of(error))
      return false
    }
  }
}
