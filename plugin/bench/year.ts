// Writes the ledger of a year at 5,000 requests a day, through the store that the plugin itself writes with.
// It is loaded as a plugin, since it needs the host's `node:sqlite`.

import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { type ChildStatus, RETENTION, type RequestRow } from '../generated/types.ts'
import { Database } from '../store/database.ts'
import { Ledger, type Write } from '../store/ledger.ts'

const DAY_MS = 24 * 60 * 60 * 1000
const SESSIONS_A_DAY = 25
const CHILDREN_A_SESSION = 20
const STEPS_A_CHILD = 10
const PROVIDERS = 10

const REQUEST = {
  policy: null,
  model: 'm0',
  effort: null,
  purpose: null,
  inputTokens: 2000,
  outputTokens: 500,
  cacheReadTokens: 30_000,
  cacheWriteTokens: 0,
  estimatedTokens: 0,
  cost: 0.01,
  waitedMs: 0,
  firstTokenMs: 1500,
  durationMs: 9000,
  outcome: 'answered',
  code: null,
  movedFrom: null,
  moveReason: null,
} satisfies Partial<RequestRow>

function runOf(id: string, at: number): ChildStatus {
  const route = { provider: 'p0', model: 'm0' }
  const [start, end] = [at, at + STEPS_A_CHILD * REQUEST.durationMs]
  const served = { route, requests: STEPS_A_CHILD, answered: STEPS_A_CHILD, tokens: 325_000, cost: 0.1, saved: 0 }
  return {
    ...{ id, label: '', policy: null, state: 'finished', cause: null, fanOut: at, start, end },
    placement: { route, reason: { en: 'its turn', zh: '轮到它' } },
    spans: [{ activity: 'running', route, start, end, reason: null }],
    ...{ moves: [], movesMade: 0, waitedMs: 0, served: [served] },
  }
}

function* sessionAt(at: number): Generator<Write> {
  const [session, day] = [randomUUID(), new Date(at).toISOString().slice(0, 10)]
  for (let index = 0; index < CHILDREN_A_SESSION; index++) {
    const child = randomUUID()
    yield { kind: 'remember', child, memo: '{"role":"pooled"}' }
    yield { kind: 'run', run: { child, start: at, session, report: JSON.stringify(runOf(child, at)) } }
    const row = { ...REQUEST, at, day, session, child, provider: `p${index % PROVIDERS}` }
    for (let step = 0; step < STEPS_A_CHILD; step++) {
      yield { kind: 'record', row: { ...row, request: `${child.slice(0, 12)}${step}` } }
    }
  }
}

export async function apply(): Promise<void> {
  const db = new Database(join(process.env.DSH_HOME ?? '', 'yardmaster', 'ledger.sqlite'))
  const ledger = new Ledger(db, RETENTION, (fault) => console.error(fault))
  const now = Date.now()
  for (let daysAgo = 364; daysAgo >= 0; daysAgo--) {
    // The ledger forgets by the clock.
    Date.now = () => now - daysAgo * DAY_MS
    for (let session = 0; session < SESSIONS_A_DAY; session++) {
      for (const write of sessionAt(Date.now())) ledger.write(write)
    }
    await ledger.flush()
  }
  db.close()
  process.exit()
}
