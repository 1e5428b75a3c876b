// A position in a draft: its value, the problems at or under it, and the way to change it.
//
// Changes are functions of the latest value, so a cursor from an earlier render still edits the right entry.

import { type Branch, type Draft, type Entry, entriesOf, entry, isBranch } from './draft.ts'
import type { Finding } from './findings.ts'

type Change = (old: Draft | undefined) => Draft | undefined

/** One entry of a list or of a map whose keys the user chooses. */
export interface Item {
  readonly id: number
  readonly index: number
  readonly key: string
  readonly at: Cursor
  rename(key: string): void
  move(by: -1 | 1): void
  remove(): void
}

export class Cursor {
  constructor(
    readonly value: Draft | undefined,
    readonly findings: readonly Finding[],
    private readonly change: (change: Change) => void,
  ) {}

  /** The value if it is text, else the empty string. */
  get text(): string {
    return typeof this.value === 'string' ? this.value : ''
  }

  /** The problems of this value itself, and of keys under it that are absent and not among `shown`. */
  ownFindings(shown: readonly string[] = []): Finding[] {
    return this.findings.filter(({ trail: [step] }) => !step || (step.id === undefined && !shown.includes(step.key)))
  }

  /** The same position, for a control whose problems are shown by another. */
  withoutFindings(): Cursor {
    return new Cursor(this.value, [], this.change)
  }

  /** The same position, for a control that shows its value in another form. */
  shownAs(value: Draft): Cursor {
    return new Cursor(value, this.findings, this.change)
  }

  /** The same position, where every change is followed by `mend`. */
  mendedBy(mend: (before: Draft | undefined, after: Draft | undefined) => Draft | undefined): Cursor {
    return new Cursor(this.value, this.findings, (change) => this.change((old) => mend(old, change(old))))
  }

  /** `undefined` removes the value. */
  set(value: Draft | undefined): void {
    this.change(() => value)
  }

  /** The value under a fixed key. Emptying it removes the key, so that the default applies again. */
  field(key: string): Cursor {
    const found = entriesOf(this.value).find((entry) => entry.key === key)
    const findings = stepIn(
      this.findings.filter(({ trail: [step] }) => (found ? step?.id === found.id : step?.key === key)),
    )
    return new Cursor(found?.value, findings, (change) =>
      this.edit('map', (entries) => {
        const old = entries.find((entry) => entry.key === key)
        const value = change(old?.value)
        const empty = value === undefined || (isBranch(value) && value.entries.length === 0)
        if (empty) return entries.filter((entry) => entry !== old)
        return old ? entries.with(entries.indexOf(old), { ...old, value }) : [...entries, entry(key, value)]
      }),
    )
  }

  items(): Item[] {
    if (!isBranch(this.value)) return []
    const { kind, entries } = this.value
    const findings = Map.groupBy(this.findings, ({ trail: [step] }) => step?.id)
    return entries.map(({ id, key, value }, index) => {
      const replace = (change: (old: Entry) => Entry[]): void =>
        this.edit(kind, (entries) => entries.flatMap((old) => (old.id === id ? change(old) : [old])))
      const change = (change: Change): void =>
        replace((old) => {
          const value = change(old.value)
          return value === undefined ? [] : [{ ...old, value }]
        })
      return {
        id,
        index,
        key,
        at: new Cursor(value, stepIn(findings.get(id) ?? []), change),
        rename: (key) => replace((old) => [{ ...old, key }]),
        move: (by) => this.edit(kind, (entries) => moved(entries, id, by)),
        remove: () => replace(() => []),
      }
    })
  }

  /** Appends an entry without a key, and returns its id. */
  add(kind: Branch['kind'], value: Draft): number {
    const added = entry('', value)
    this.edit(kind, (entries) => [...entries, added])
    return added.id
  }

  /** Reads bare text as a map with that text under `key`, and keeps the short form for as long as it suffices. */
  expand(key: string): Cursor {
    if (typeof this.value !== 'string') return this
    const long = (draft: Draft | undefined): Draft | undefined =>
      typeof draft === 'string' ? { kind: 'map', entries: [entry(key, draft)] } : draft
    return new Cursor(long(this.value), this.findings, (change) =>
      this.change((old) => {
        const value = change(long(old))
        const [first, second] = entriesOf(value)
        return !second && first?.key === key ? first.value : value
      }),
    )
  }

  private edit(kind: Branch['kind'], edit: (entries: readonly Entry[]) => readonly Entry[]): void {
    this.change((old) => ({ kind, entries: edit(entriesOf(old)) }))
  }
}

const stepIn = (findings: Finding[]): Finding[] =>
  findings.map((finding) => ({ ...finding, trail: finding.trail.slice(1) }))

function moved(entries: readonly Entry[], id: number, by: number): readonly Entry[] {
  const from = entries.findIndex((entry) => entry.id === id)
  const [moving, displaced] = [entries[from], entries[from + by]]
  return moving && displaced ? entries.with(from, displaced).with(from + by, moving) : entries
}
