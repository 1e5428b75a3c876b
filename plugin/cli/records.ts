// The subcommands that read the ledger or the store.

import { join } from 'node:path'
import { Lifetime } from '../common/lifetime.ts'
import type { Answer, Request } from '../generated/types.ts'
import type { Driver } from '../host/driver.ts'
import { Storage } from '../host/storage.ts'
import { profilesOf } from './home.ts'
import { Runs } from './runs.ts'

type Question<Kind> = Extract<Request, { kind: Kind }>

function ledgerOf(home: string): string {
  return join(home, 'yardmaster', 'ledger.sqlite')
}

async function fromRuns(driver: Driver, request: Question<'receipt' | 'why'>, home: string): Promise<Answer> {
  const ledger = new Runs(ledgerOf(home))
  if (request.kind === 'why') {
    const runs = await ledger.ofChildren(request.argument)
    return driver.read((core) => core.cliWhy(request.argument, runs))
  }
  const session = request.argument ?? (await ledger.lastSession())
  const runs = session === undefined ? [] : await ledger.ofSession(session)
  return driver.read((core) => core.cliReceipt(session, runs))
}

async function fromStore(
  driver: Driver,
  request: Question<'status' | 'usage' | 'reset'>,
  storage: Storage,
): Promise<Answer> {
  await storage.sync()
  if (request.kind === 'usage') {
    const days = await storage.totalsSince(driver.read((core) => core.firstDay(request.argument)))
    return driver.read((core) => core.cliUsage(request.argument, days))
  }
  const answer = driver.ask((core) => (request.kind === 'reset' ? core.cliReset(request.argument) : core.cliStatus()))
  await storage.written()
  return driver.read((core) => core.cliUnreached()) ?? answer
}

export async function answerFromRecords(
  driver: Driver,
  request: Question<'status' | 'usage' | 'reset' | 'receipt' | 'why'>,
  home: string,
  profile: string | undefined,
): Promise<Answer> {
  if (request.kind === 'receipt' || request.kind === 'why') return fromRuns(driver, request, home)
  // It joins the store as a host does, with no request of its own. The thread starts while the profiles are read.
  const lifetime = new Lifetime()
  const storage = new Storage({ driver, lifetime }, ledgerOf(home))
  try {
    storage.warmUp()
    const profiles = profilesOf(home)
    const loaded = driver.read((core) => core.cliLoad(profiles, profile))
    if (loaded.kind === 'failed') return loaded.answer
    const answer = await fromStore(driver, request, storage)
    return loaded.note ? { ...answer, blocks: [...answer.blocks, { text: loaded.note, table: [] }] } : answer
  } finally {
    lifetime.end()
  }
}
