// A real host with the packed plugin and the scripted providers `pa` and `pb`, by way of web-stage.rs.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Page } from 'playwright-core'
import { onTestFinished } from 'vitest'
import { parse, stringify } from 'yaml'
import { launch, type Options } from './app.ts'

export const POOL = 'subagent-default-model'
export const ROUTED = 'routed-subagent'
export const LIMITS = 'yardmaster'
export const PA = { provider: 'pa', model: 'm' }
export const PB = { provider: 'pb', model: 'm' }

/** Each row's configuration, by its id. */
type Rows = Record<string, object>

interface Setup {
  /** Patch rows that outrank the profile's. */
  overlay?: object[]
  /** What each provider offers. */
  models?: string[]
}

export interface Stage {
  url: string
  /** The ledger's file, which may not exist yet. */
  ledger: string
  /** Gives one of the orders in web-stage.rs. */
  order<Answer>(order: string, details?: object): Promise<Answer>
  /** A row's configuration in the profile's patch file. */
  saved(row: string): Record<string, unknown> | undefined
  editByHand(rows: Rows): void
  open(options?: Options): Promise<Page>
}

const patchOf = (rows: Rows): string => stringify(Object.entries(rows).map(([id, config]) => ({ id, config })))

/** Starts everything for one test, on these rows or on a patch file's text. */
export async function start(rows: Rows | string = {}, { overlay = [], models = ['m'] }: Setup = {}): Promise<Stage> {
  const stage = spawn('target/debug/web-stage', { stdio: ['pipe', 'pipe', 'inherit'] })
  const exit = once(stage, 'exit')
  const answers = createInterface(stage.stdout)[Symbol.asyncIterator]()
  const tell = (message: object): boolean => stage.stdin.write(`${JSON.stringify(message)}\n`)
  onTestFinished(async () => {
    stage.stdin.end()
    await exit
  })

  async function order<Answer>(order: string, details = {}): Promise<Answer> {
    tell({ order, ...details })
    const { done, value } = await answers.next()
    if (done) throw new Error('The stage has exited; its error is above.')
    return JSON.parse(value)
  }

  tell({ patch: typeof rows === 'string' ? rows : patchOf(rows), overlay, models })
  const open = await launch()
  const locate = () => order<Record<'url' | 'profile' | 'ledger', string>>('locate')
  const { url, profile, ledger } = await locate()
  const patch = join(profile, 'cordis.patch.yml')
  return {
    url,
    ledger,
    order,
    saved: (row) => parse(readFileSync(patch, 'utf8')).find(({ id }: { id: string }) => id === row)?.config,
    editByHand: (rows) => writeFileSync(patch, patchOf(rows)),
    open: async (options) => open((await locate()).url, options),
  }
}

/** The details of a `script` order: so many calls of the host's `subagent` tool. */
export const fanOut = (children: number, steps: number, call = {}): object => ({
  tool: 'subagent',
  calls: Array(children).fill(call),
  steps,
})

export const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`)

/** A policy of each name, all of which the main agent may use. */
export const allowlist = (names: string[], route = PA): object => ({
  rootModels: names,
  models: Object.fromEntries(names.map((name) => [name, { ...route, reasoningEfforts: ['low'] }])),
})
