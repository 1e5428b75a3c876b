// Writes the ledger of a year at 5,000 requests a day, through the store that the plugin itself writes with.
// It is loaded as a plugin, since it needs the host's `node:sqlite`.

import { randomUUID } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { RequestRow } from '../generated/types.ts'
import { service } from '../host/host.ts'
import { Store, type Write } from '../host/ledger/store.ts'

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

function* sessionAt(at: number): Generator<Write> {
  const [session, day] = [randomUUID(), new Date(at).toISOString().slice(0, 10)]
  for (let index = 0; index < CHILDREN_A_SESSION; index++) {
    const child = randomUUID()
    yield { kind: 'remember', child, memo: '{"role":"pooled"}' }
    const row = { ...REQUEST, at, day, session, child, provider: `p${index % PROVIDERS}` }
    for (let step = 0; step < STEPS_A_CHILD; step++) yield { kind: 'record', row, urgent: false }
  }
}

export const inject = ['dshHomePath']

export function apply(ctx: Context): void {
  const store = Store.open(service(ctx, 'dshHomePath')('yardmaster', 'ledger.sqlite'))
  const now = Date.now()
  for (let daysAgo = 364; daysAgo >= 0; daysAgo--) {
    // The store forgets by the clock.
    Date.now = () => now - daysAgo * DAY_MS
    store.write(Array.from({ length: SESSIONS_A_DAY }, () => [...sessionAt(Date.now())]).flat())
  }
  store.close()
  process.exit()
}
