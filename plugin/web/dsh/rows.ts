// Reads and writes the plugin's rows through the host's settings.

import type { Row } from '../../generated/types.ts'
import { Cell } from '../cell.ts'
import { Failure, inTime } from '../failure.ts'
import { type Json, same } from '../json.ts'
import { remote } from './remote.ts'
import type { Client, Form, FormSnapshot, SetOperation } from './shapes.ts'

export type StoredRow =
  /** The host has no settings service that is known here, has not answered yet, or is not running the row. */
  | { access: 'unsupported' | 'loading' | 'disabled' }
  /** A row is `overridden` if something outranks the profile. Its `value` is always what is in force. */
  | { access: 'readOnly' | 'overridden' | 'writable'; value: Json }

export interface RowStore {
  readonly state: Cell<StoredRow>
  /** Replaces the row, unless someone else has since `state` last changed. Rejects with a `Failure`. */
  write(value: Json): Promise<void>
}

export function rowStore(ctx: Client, row: Row): RowStore {
  const state = new Cell<StoredRow>({ access: 'unsupported' })
  const settings = remote(ctx, 'settings')
  let form: Form | undefined
  let revision: number | undefined

  function receive(snapshot: FormSnapshot): void {
    revision = snapshot.revision
    state.set(storedRow(snapshot))
  }

  ctx.inject(['configForms'], (scope) => {
    const found = scope.configForms.get(row)
    form = found
    receive(found.getSnapshot())
    scope.effect(() => found.subscribe(() => receive(found.getSnapshot())))
  })

  async function write(value: Json): Promise<void> {
    const reply = await settings()?.mutate?.(row, operations(value), revision)
    if (reply?.ok) revision = reply.value.revision
    else if (reply) {
      const { code, message } = reply.error
      // The transport reports its own faults in the same envelope.
      throw new Failure(code.startsWith('settings/') ? 'refused' : 'unreachable', message)
    }
    // The form's own method comes second, since it does not say why it failed.
    else if (!(await form?.mutate(operations(value), revision))) throw new Failure('refused')
  }

  return { state, write: (value) => inTime(write(value)) }
}

function storedRow({ status, user = {}, base = {}, value = {}, revision, writable }: FormSnapshot): StoredRow {
  if (status === 'unavailable') return { access: 'disabled' }
  if (revision === undefined) return { access: 'loading' }
  const written = same(user, {}) ? base : user
  if (!gives(written, value)) return { access: 'overridden', value }
  return { access: writable ? 'writable' : 'readOnly', value: written }
}

/** Whether `running` can have come from `written`, in which an expression may stand for anything. */
function gives(written: Json | undefined, running: Json | undefined): boolean {
  if (typeof written !== 'object' || written === null) return (written ?? null) === (running ?? null)
  if ('__jsExpr' in written) return true
  if (typeof running !== 'object' || running === null) return false
  const [ours, theirs] = [new Map(Object.entries(written)), new Map(Object.entries(running))]
  return [...ours.keys(), ...theirs.keys()].every((key) => gives(ours.get(key), theirs.get(key)))
}

/** Sets the whole row. The host's transport drops a key named `__proto__` from a value, but not from a path. */
function operations(value: Json, path: string[] = []): SetOperation[] {
  const own: SetOperation[] = path.length === 0 || path.at(-1) === '__proto__' ? [{ op: 'set', path, value }] : []
  const children = typeof value === 'object' && value !== null ? Object.entries(value) : []
  return [...own, ...children.flatMap(([key, child]) => operations(child, [...path, key]))]
}
